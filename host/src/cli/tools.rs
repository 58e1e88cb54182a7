//! Makes each tool's action a command, and its arguments flags.
//!
//! Values stay text: the daemon converts and checks them, as it does for every client.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};

use crate::plugin::{Action, Catalog, Plugin, help};
use crate::protocol::Invocation;

/// The call that `arguments` ask for, and whether to print JSON. Exits for help and for misuse.
pub fn parse(mut root: Command, catalog: &Catalog, arguments: Vec<OsString>) -> (Invocation, bool) {
    let mut shortcuts = Vec::new();
    for plugin in catalog.all() {
        for action in plugin.listed_actions() {
            let name =
                if plugin.is_built_in() { action.name.clone() } else { plugin.tool_name(action) };
            if !plugin.is_built_in() || plugin.manifest.shortcuts.contains(&name) {
                root =
                    root.subcommand(command(action).name(name.clone()).hide(!plugin.is_built_in()));
                shortcuts.push((name, plugin, action));
            }
        }
    }
    for plugin in catalog.all() {
        let name = plugin.name().to_owned();
        root = match root.find_subcommand(&name) {
            Some(_) => root.mut_subcommand(name, |ours| tool(ours, plugin)),
            None => root.subcommand(tool(dashed(Command::new(name)), plugin)),
        };
    }

    let matches = root.clone().get_matches_from(join_flags(&root, arguments));
    let chosen = matches.subcommand().and_then(|(name, given)| {
        if let Some((_, plugin, action)) = shortcuts.iter().find(|(shortcut, ..)| shortcut == name)
        {
            return Some((*plugin, action.name.as_str(), given));
        }
        given.subcommand().and_then(|(action, given)| Some((catalog.get(name)?, action, given)))
    });
    let Some((plugin, action, given)) = chosen else {
        root.error(clap::error::ErrorKind::MissingSubcommand, "name a tool and an action").exit()
    };

    let mut arguments = match plugin.action(action) {
        Ok(action) => values(action, given),
        Err(_) => given
            .get_one::<String>(help::TOPIC)
            .map(|topic| (help::TOPIC.into(), topic.as_str().into()))
            .into_iter()
            .collect(),
    };
    arguments.insert("action".into(), action.into());
    if given.get_flag("yes") {
        arguments.insert("confirm".into(), true.into());
    }
    let invocation = Invocation {
        tool: plugin.name().into(),
        arguments,
        root: None,
        can_ask: false,
        from_shell: true,
    };
    (invocation, given.get_flag("json"))
}

/// Lets `-` stand for `_` in its name.
fn dashed(command: Command) -> Command {
    let alias = command.get_name().replace('_', "-");
    if alias == command.get_name() { command } else { command.alias(alias) }
}

fn tool(group: Command, plugin: &Plugin) -> Command {
    let help = Command::new(help::ACTION)
        .about("Explain an action, as an assistant sees it")
        .arg(Arg::new(help::TOPIC));
    group
        .about(plugin.manifest.description.clone())
        .arg_required_else_help(true)
        .subcommand_required(true)
        .subcommands(plugin.listed_actions().map(command).map(dashed))
        .subcommand(help)
}

fn command(action: &Action) -> Command {
    let mut command = Command::new(action.name.clone())
        .about(action.summary())
        .long_about(action.description.clone());

    for (name, schema) in action.parameters().filter(|(name, _)| !is_reserved(name)) {
        let flag = describe(Arg::new(flag_id(name)), name, schema).long(name.replace('_', "-"));
        let flag = if name.contains('_') { flag.alias(name.to_owned()) } else { flag };
        let flag = flag.hide(!action.shown_parameters().any(|(shown, _)| shown == name));
        command = command.arg(match schema["type"].as_str() {
            Some("boolean") => flag
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
                .value_name("BOOL"),
            Some("array") => flag.action(ArgAction::Append).allow_hyphen_values(true),
            _ => flag.allow_hyphen_values(true),
        });
    }
    let positional: Vec<_> = positional(action).collect();
    for (index, (name, schema)) in positional.iter().enumerate() {
        let argument = describe(Arg::new(positional_id(name)), name, schema);
        let argument =
            if is_reserved(name) { argument } else { argument.conflicts_with(flag_id(name)) };
        let takes_the_rest = schema["type"] == "array" && index + 1 == positional.len();
        command = command.arg(if takes_the_rest {
            argument.num_args(1..).trailing_var_arg(true).allow_hyphen_values(true)
        } else {
            argument
        });
    }
    command
}

/// An action with no main argument of its own takes the project's folder there.
fn positional(action: &Action) -> impl Iterator<Item = (&str, &Value)> {
    let folder = (action.project && action.positional.is_empty()).then_some("path");
    action
        .positional
        .iter()
        .map(String::as_str)
        .chain(folder)
        .filter_map(|name| Some((name, action.parameter(name)?)))
}

fn describe(argument: Arg, name: &str, schema: &Value) -> Arg {
    let mut text = schema["description"].as_str().unwrap_or_default().to_owned();
    if let Some(choices) = schema["enum"].as_array() {
        text += &format!(
            " [{}]",
            choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        );
    }
    argument.value_name(name.to_ascii_uppercase()).help(text.trim().to_owned())
}

fn is_reserved(name: &str) -> bool {
    matches!(name, "json" | "yes" | "help")
}

fn flag_id(name: &str) -> String {
    format!("--{name}")
}

fn positional_id(name: &str) -> String {
    format!("<{name}>")
}

fn values(action: &Action, given: &ArgMatches) -> Map<String, Value> {
    let texts =
        |id: String| Some(given.try_get_many::<String>(&id).ok()??.cloned().collect::<Vec<_>>());
    let value = |(name, schema): (&str, &Value)| {
        let is_list = schema["type"] == "array";
        let value = match (texts(flag_id(name)), texts(positional_id(name))) {
            // A list may be given whole, as JSON.
            (Some(mut texts), _)
                if !is_list || matches!(&texts[..], [only] if only.starts_with('[')) =>
            {
                texts.pop().into()
            }
            (None, Some(mut texts)) if !is_list => texts.pop().into(),
            (flags, positional) => flags.or(positional)?.into(),
        };
        Some((name.to_owned(), value))
    };
    action.parameters().filter_map(value).collect()
}

/// Reads `--write true` as `--write=true`. A flag cannot simply take the next word, which may be
/// the action's main argument.
fn join_flags(root: &Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let mut command = root;
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        let previous = joined
            .last()
            .and_then(|previous| previous.to_str()?.strip_prefix("--"))
            .map(|name| name.replace('_', "-"));
        let follows_flag = command
            .get_arguments()
            .any(|flag| flag.is_require_equals_set() && flag.get_long() == previous.as_deref());
        match joined.last_mut() {
            Some(flag) if follows_flag && (argument == "true" || argument == "false") => {
                flag.extend(["=".into(), argument])
            }
            Some(_) => {
                command = command.find_subcommand(&argument).unwrap_or(command);
                joined.push(argument);
            }
            None => joined.push(argument),
        }
    }
    joined
}
