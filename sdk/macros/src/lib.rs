//! The attributes that `berth-sdk` re-exports and documents.

mod action;

use proc_macro::TokenStream;
use quote::quote;
use syn::{DeriveInput, ItemFn, parse_macro_input};

#[proc_macro_attribute]
pub fn action(options: TokenStream, item: TokenStream) -> TokenStream {
    let options = parse_macro_input!(options as action::Options);
    let function = parse_macro_input!(item as ItemFn);
    action::expand(options, function).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn data(_options: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    quote! {
        #[derive(
            ::berth_sdk::private::serde::Serialize,
            ::berth_sdk::private::serde::Deserialize,
            ::berth_sdk::private::schemars::JsonSchema,
        )]
        #[serde(crate = "::berth_sdk::private::serde", rename_all = "snake_case")]
        #[schemars(crate = "::berth_sdk::private::schemars")]
        #item
    }
    .into()
}
