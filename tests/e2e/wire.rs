//! An MCP client at the level of lines, for what a well-behaved SDK would never send or show.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::Berth;

pub struct Wire {
    server: Child,
    output: BufReader<ChildStdout>,
    next_id: u64,
}

impl Wire {
    pub fn connect(berth: &Berth, folder: &Path) -> Self {
        Self::to(berth.command(folder).arg("mcp"))
    }

    pub fn to(server: &mut Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut wire =
            Self { output: BufReader::new(server.stdout.take().unwrap()), server, next_id: 0 };
        let client = json!({ "name": "wire", "version": "0" });
        wire.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        wire.notify("notifications/initialized", json!({}));
        wire
    }

    pub fn write(&mut self, line: &str) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.write(
            &json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params })
                .to_string(),
        );
        self.next_id
    }

    /// Sends a call that asks for progress, without waiting for it.
    pub fn start(&mut self, tool: &str, arguments: Value) -> u64 {
        let meta = json!({ "progressToken": self.next_id + 1 });
        self.send("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))
    }

    /// The next message that `wanted` accepts. Every line must be JSON-RPC.
    pub fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).expect(&line);
            assert_eq!(message["jsonrpc"], "2.0");
            if wanted(&message) {
                return message;
            }
        }
    }

    pub fn result(&mut self, id: u64) -> Value {
        self.until(|message| message["id"] == id)["result"].take()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.start(tool, arguments);
        self.result(id)
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}
