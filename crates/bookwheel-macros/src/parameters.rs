//! Pairing a function's parameters with the placeholders of its address.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Error, FnArg, GenericArgument, Pat, PatType, PathArguments, PathSegment, Result, Signature,
    Type, ext::IdentExt, spanned::Spanned,
};

use crate::{options::Options, resource::doc_comment};

pub enum Parameter<'a> {
    Placeholder { name: String, typed: &'a PatType },
    Caller(&'a Type),
    Request(&'a Type),
}

/// Every parameter but `self`, once each has a source and each placeholder a parameter.
pub fn pair<'a>(signature: &'a Signature, options: &Options) -> Result<Vec<Parameter<'a>>> {
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    let parameters = typed.map(classify).collect::<Result<Vec<_>>>()?;
    let named: Vec<_> = (parameters.iter())
        .filter_map(|parameter| match parameter {
            Parameter::Placeholder { name, typed } => Some((name.as_str(), *typed)),
            _ => None,
        })
        .collect();
    let template = &options.template;
    let unfilled = template.names().find(|wanted| named.iter().all(|(name, _)| name != wanted));
    let stray = named.iter().find(|(name, _)| template.names().all(|wanted| wanted != *name));
    match (unfilled, stray) {
        (Some(placeholder), Some((name, typed))) => Err(Error::new_spanned(
            &typed.pat,
            format!(
                "the placeholder `{{{placeholder}}}` matches no parameter; \
                 rename `{name}` to `{placeholder}`, or the placeholder to `{{{name}}}`"
            ),
        )),
        (Some(placeholder), None) => {
            let is_query = template.query_names().any(|name| name == placeholder);
            let example = if is_query { "Option<String>" } else { "String" };
            Err(Error::new(
                options.address.span(),
                format!(
                    "the placeholder `{{{placeholder}}}` matches no parameter; \
                     add `{placeholder}: {example}` to the function"
                ),
            ))
        }
        (None, Some((name, typed))) => Err(Error::new_spanned(
            &typed.pat,
            format!(
                "nothing fills `{name}`; add `{{{name}}}` to the address, or remove the parameter"
            ),
        )),
        (None, None) => {
            let in_query = |name| template.query_names().any(|wanted| wanted == name);
            match named
                .iter()
                .find(|(name, typed)| in_query(*name) && option_content(&typed.ty).is_none())
            {
                Some((name, typed)) => Err(Error::new_spanned(
                    &typed.ty,
                    format!(
                        "an address may leave `{name}` out of its query; make this an `Option`"
                    ),
                )),
                None => Ok(parameters),
            }
        }
    }
}

fn classify(typed: &PatType) -> Result<Parameter<'_>> {
    if is_named(referent(&typed.ty), "Caller") {
        return Ok(Parameter::Caller(&typed.ty));
    }
    if is_named(referent(&typed.ty), "ReadRequest") {
        return Ok(Parameter::Request(&typed.ty));
    }
    match &*typed.pat {
        Pat::Ident(pattern) => {
            Ok(Parameter::Placeholder { name: pattern.ident.unraw().to_string(), typed })
        }
        other => Err(Error::new_spanned(other, "name this parameter after its placeholder")),
    }
}

impl Parameter<'_> {
    /// The expression that gives this parameter its value from `request`.
    pub fn argument(&self, request: &syn::Ident) -> TokenStream {
        let (declared, owned) = match self {
            Self::Caller(declared) => (*declared, quote!(#request.caller().clone())),
            Self::Request(declared) => (*declared, quote!(#request.clone())),
            Self::Placeholder { name, typed }
                if option_content(&typed.ty).is_some_and(|it| is_named(it, "Raw")) =>
            {
                (
                    &*typed.ty,
                    quote!(#request.raw(#name).map(|it| ::bookwheel_resources::Raw(it.into()))),
                )
            }
            Self::Placeholder { name, typed } => {
                let parsed = owned_type(&typed.ty);
                (&*typed.ty, quote_spanned!(typed.ty.span()=> #request.param::<#parsed>(#name)?))
            }
        };
        if matches!(declared, Type::Reference(_)) { quote!(&#owned) } else { owned }
    }

    /// The statement that tells `route` this parameter's schema. A twin tool cannot do without it.
    pub fn declaration(&self, route: &syn::Ident, has_tool: bool) -> Option<TokenStream> {
        let Self::Placeholder { name, typed } = self else { return None };
        let description = doc_comment(&typed.attrs);
        let value = option_content(&typed.ty).unwrap_or(&typed.ty);
        let value = if is_named(referent(value), "Raw") { string() } else { owned_type(value) };
        Some(if has_tool {
            quote_spanned!(typed.ty.span()=> let #route = #route.with_param::<#value>(#name, #description);)
        } else {
            let probe = probe(&value);
            quote!(let #route = #probe.declare_param(#route, #name, #description);)
        })
    }
}

/// See `macro_support` in `bookwheel-resources`.
pub fn probe(probed: &TokenStream) -> TokenStream {
    quote!((&::bookwheel_resources::macro_support::Probe::<#probed>(::core::marker::PhantomData)))
}

fn string() -> TokenStream {
    quote!(::std::string::String)
}

/// What is parsed to fill a parameter of this type: `T` for `&T`, and `String` for `&str`.
fn owned_type(declared: &Type) -> TokenStream {
    let referent = referent(declared);
    if is_named(referent, "str") { string() } else { quote!(#referent) }
}

fn referent(declared: &Type) -> &Type {
    match declared {
        Type::Reference(reference) => &reference.elem,
        other => other,
    }
}

fn last_segment(declared: &Type) -> Option<&PathSegment> {
    match declared {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

fn is_named(declared: &Type, name: &str) -> bool {
    last_segment(declared).is_some_and(|segment| segment.ident == name)
}

/// The `T` of `Option<T>`.
fn option_content(declared: &Type) -> Option<&Type> {
    let segment = last_segment(declared).filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(content) => Some(content),
        _ => None,
    }
}
