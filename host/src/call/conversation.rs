//! What a call says while it runs: progress, and questions for a person.
//!
//! Whoever is waiting for the call listens: first its client, then whoever waits for its job.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc, oneshot, watch};

use crate::protocol::{Progress, Question};

/// A question that nobody has picked up or answered by then counts as never put.
const LONGEST_SILENCE: Duration = Duration::from_secs(10 * 60);
const LONGEST_PROGRESS: usize = 500;

pub struct Conversation {
    can_ask: bool,
    progress: watch::Sender<Progress>,
    questions: mpsc::UnboundedSender<Remark>,
    unheard: Mutex<mpsc::UnboundedReceiver<Remark>>,
}

pub enum Remark {
    Progress(Progress),
    Question(Question, Answer),
}

/// The way back to whoever asked. Dropping it means that nobody could be asked.
pub struct Answer(oneshot::Sender<bool>);

impl Answer {
    pub fn give(self, yes: bool) {
        // The call may have been cancelled meanwhile.
        self.0.send(yes).ok();
    }
}

impl Conversation {
    pub fn new(can_ask: bool) -> Arc<Self> {
        let (questions, unheard) = mpsc::unbounded_channel();
        Arc::new(Self {
            can_ask,
            progress: watch::Sender::default(),
            questions,
            unheard: Mutex::new(unheard),
        })
    }

    /// A listener that falls behind hears only the latest message.
    pub fn progress(&self, mut message: String) {
        message.truncate(message.floor_char_boundary(LONGEST_PROGRESS));
        self.progress.send_modify(|progress| progress.message = message);
    }

    pub fn advance(&self, done: u32, total: u32) {
        self.progress.send_modify(|progress| progress.steps = Some((done.min(total), total)));
    }

    pub fn latest(&self) -> String {
        self.progress.borrow().message.clone()
    }

    /// A person's answer, or nothing if none could be asked.
    pub async fn ask(&self, text: String) -> Option<bool> {
        if !self.can_ask {
            return None;
        }
        let (answer, answered) = oneshot::channel();
        self.questions.send(Remark::Question(Question { text }, Answer(answer))).ok()?;
        tokio::time::timeout(LONGEST_SILENCE, answered).await.ok()?.ok()
    }

    pub fn listen(self: &Arc<Self>) -> Listener {
        Listener { progress: self.progress.subscribe(), conversation: self.clone() }
    }
}

pub struct Listener {
    conversation: Arc<Conversation>,
    progress: watch::Receiver<Progress>,
}

impl Listener {
    pub async fn next(&mut self) -> Remark {
        // Neither channel closes: the conversation that we hold owns their other ends.
        tokio::select! {
            biased;
            Some(question) = async { self.conversation.unheard.lock().await.recv().await } => question,
            Ok(()) = self.progress.changed() => Remark::Progress(self.progress.borrow_and_update().clone()),
        }
    }
}
