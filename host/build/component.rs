//! Turns a plugin's core module into a component, and asks it for its actions.

use anyhow::{Context, Result};
use wasmi::{Engine, ExternType, Linker, Module, Store};

/// The component, and the answer of its `describe`.
pub fn package(module: &[u8]) -> Result<(Vec<u8>, String)> {
    let component = wit_component::ComponentEncoder::default().module(module)?.encode()?;
    Ok((component, describe(module)?))
}

/// An interpreter does this, because Wasmtime as a build dependency would be compiled twice.
fn describe(module: &[u8]) -> Result<String> {
    let engine = Engine::default();
    let module = Module::new(&engine, module)?;
    let mut linker = Linker::new(&engine);
    for import in module.imports() {
        if let ExternType::Func(signature) = import.ty() {
            linker.func_new(import.module(), import.name(), signature.clone(), |_, _, _| {
                Err(wasmi::Error::new("`describe` may not call the host"))
            })?;
        }
    }
    let export = module.exports().find(|export| {
        export.name().starts_with("berth:plugin/guest@") && export.name().ends_with("#describe")
    });
    let export = export.context("it does not call `berth_sdk::plugin!`")?.name();

    let mut store = Store::new(&engine, ());
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    let answer = instance.get_typed_func::<(), u32>(&store, export)?.call(&mut store, ())? as usize;

    // In the canonical ABI, a returned string is a pointer to its address and length.
    let memory =
        instance.get_memory(&store, "memory").context("it exports no memory")?.data(&store);
    let word = |at: usize| anyhow::Ok(u32::from_le_bytes(memory[at..at + 4].try_into()?) as usize);
    Ok(String::from_utf8(memory[word(answer)?..][..word(answer + 4)?].to_vec())?)
}
