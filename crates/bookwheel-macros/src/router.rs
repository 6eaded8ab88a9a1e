//! The expansion of `#[resource_router]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Attribute, Error, ImplItem, ItemImpl, LitStr, Meta, Result, Visibility, parse::Parser};

use crate::{options::IN_IMPL, resource::route_function_name};

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut router = format_ident!("resource_router");
    let mut visibility = Visibility::Inherited;
    let options = syn::meta::parser(|option| {
        if option.path.is_ident("router") {
            router = option.value()?.parse()?;
        } else if option.path.is_ident("vis") {
            visibility = option.value()?.parse::<LitStr>()?.parse()?;
        } else {
            return Err(option.error("unknown option; use `router = name` or `vis = \"pub\"`"));
        }
        Ok(())
    });
    options.parse2(arguments)?;

    let mut block: ItemImpl = syn::parse2(item)?;
    let mut additions = Vec::new();
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else { continue };
        let Some(attribute) = function.attrs.iter_mut().find(|attribute| is_resource(attribute))
        else {
            continue;
        };
        if function.sig.receiver().is_none() {
            mark_as_in_impl(attribute);
        }
        let conditions = function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let route = route_function_name(&function.sig);
        additions.push(quote!(#(#conditions)* router.add_route(Self::#route())?;));
    }
    if additions.is_empty() {
        let advice =
            "this block has no resources; put `#[resource(\"…\")]` on one of its functions";
        return Err(Error::new_spanned(&block.self_ty, advice));
    }
    block.items.push(syn::parse_quote! {
        /// The resources of this block. It fails if two of them take the same addresses.
        #visibility fn #router() -> ::core::result::Result<
            ::bookwheel_resources::ResourceRouter<Self>,
            ::bookwheel_resources::RouteError,
        > {
            let router = ::bookwheel_resources::ResourceRouter::new();
            #(#additions)*
            ::core::result::Result::Ok(router)
        }
    });
    Ok(quote!(#block))
}

fn is_resource(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == "resource")
}

/// Without a `self`, `#[resource]` cannot see that its function must be called through `Self`.
fn mark_as_in_impl(attribute: &mut Attribute) {
    let Meta::List(list) = &mut attribute.meta else { return };
    let marker = format_ident!("{IN_IMPL}");
    match list.tokens.clone().into_iter().last() {
        Some(TokenTree::Punct(last)) if last.as_char() == ',' => {
            list.tokens.extend(quote!(#marker))
        }
        Some(_) => list.tokens.extend(quote!(, #marker)),
        None => {}
    }
}
