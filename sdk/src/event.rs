use crate::Value;

/// A timer that fired, a route that must wake, or another plugin's announcement.
///
/// Its project, if it has one, is [`crate::projects::current`].
#[derive(Debug, Clone)]
pub struct Event {
    /// The event's name.
    pub name: String,
    /// Whatever its sender attached.
    pub payload: Value,
}
