//! Turns a function into an action: its parameters become the schema, its comments the help.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Expr, FnArg, Ident, ItemFn, Lit, Meta, Pat, Result, Token, Type};

/// The `read` in `#[action(read)]`, and an optional `name = "…"`.
pub struct Options {
    effect: Ident,
    name: Option<syn::LitStr>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        const USAGE: &str = "state the action's effect: `read`, `write` or `destructive`";
        let effect: Ident = input.parse().map_err(|_| input.error(USAGE))?;
        if !["read", "write", "destructive"].iter().any(|known| effect == known) {
            return Err(Error::new(effect.span(), USAGE));
        }
        let mut name = None;
        if input.parse::<Option<Token![,]>>()?.is_some() {
            let key: Ident = input.parse()?;
            if key != "name" {
                return Err(Error::new(key.span(), "expected `name = \"…\"`"));
            }
            input.parse::<Token![=]>()?;
            name = Some(input.parse()?);
        }
        Ok(Self { effect, name })
    }
}

pub fn expand(options: Options, mut function: ItemFn) -> Result<TokenStream> {
    let ident = function.sig.ident.clone();
    let description = documentation(&function.attrs);
    if description.is_empty() {
        return Err(Error::new(
            ident.span(),
            "an action needs a doc comment: it is what the assistant reads",
        ));
    }

    let (mut fields, mut values, mut positional) = (Vec::new(), Vec::new(), Vec::new());
    let mut project = false;
    for input in &mut function.sig.inputs {
        let FnArg::Typed(parameter) = input else {
            return Err(Error::new_spanned(input, "an action is a free function"));
        };
        // A reference cannot be deserialized, so it can only be what the call works on.
        if let Type::Reference(reference) = &*parameter.ty {
            let subject = &reference.elem;
            values.push(quote!(&<#subject as ::berth_sdk::Subject>::current()?));
            project = true;
            continue;
        }
        let Pat::Ident(pattern) = &*parameter.pat else {
            return Err(Error::new_spanned(&parameter.pat, "an argument needs a plain name"));
        };
        let (name, ty) = (&pattern.ident, &parameter.ty);
        let (markers, attributes): (Vec<_>, Vec<_>) = std::mem::take(&mut parameter.attrs)
            .into_iter()
            .partition(|attribute| attribute.path().is_ident("positional"));
        if !markers.is_empty() {
            positional.push(name.unraw().to_string());
        }
        let default = defaults_to_empty(ty).then(|| quote!(#[serde(default)]));
        fields.push(quote!(#(#attributes)* #default #name: #ty));
        values.push(quote!(arguments.#name));
    }

    let name = options.name.map_or_else(|| ident.unraw().to_string(), |name| name.value());
    let effect = options.effect.to_string();
    let visibility = &function.vis;
    Ok(quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        // A braced struct lives in the type namespace, so it can share the function's name.
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(
            ::berth_sdk::private::serde::Deserialize,
            ::berth_sdk::private::schemars::JsonSchema,
        )]
        #[serde(crate = "::berth_sdk::private::serde", deny_unknown_fields)]
        #[schemars(crate = "::berth_sdk::private::schemars")]
        #visibility struct #ident { #(#fields,)* }

        impl ::berth_sdk::private::Action for #ident {
            const NAME: &str = #name;
            const DESCRIPTION: &str = #description;
            const EFFECT: &str = #effect;
            const POSITIONAL: &[&str] = &[#(#positional),*];
            const PROJECT: bool = #project;

            #[allow(unused_variables)]
            fn run(arguments: Self) -> ::berth_sdk::Result<::std::string::String> {
                ::berth_sdk::private::encode(&#ident(#(#values),*)?)
            }
        }
    })
}

/// Flags and lists may be left out, as an `Option` may.
fn defaults_to_empty(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    ty.path.segments.last().is_some_and(|last| last.ident == "bool" || last.ident == "Vec")
}

fn documentation(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => {
                Some(line.value().trim().to_owned())
            }
            _ => None,
        },
        _ => None,
    });
    lines.collect::<Vec<_>>().join("\n")
}
