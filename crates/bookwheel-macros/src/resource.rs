//! The expansion of `#[resource]`: the function itself, and one beside it that builds its route.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Meta, Result, ReturnType,
    Signature, Type, ext::IdentExt, spanned::Spanned,
};

use crate::{
    options::Options,
    parameters::{pair, probe},
};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        let error = Error::new(Span::call_site(), "`#[resource]` goes on a function or a method");
        return crate::with_error(item, error);
    };
    let route = syn::parse2(arguments).and_then(|options| route_function(&function, &options));
    // The compiler refuses doc comments on parameters; ours have been read by now.
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
        }
    }
    let route = route.unwrap_or_else(|error| {
        // A stand-in keeps the router that calls it from adding an error of its own.
        let name = route_function_name(&function.sig);
        crate::with_error(quote!(#[allow(dead_code)] fn #name<R>() -> R { unreachable!() }), error)
    });
    quote!(#function #route)
}

pub fn route_function_name(signature: &Signature) -> Ident {
    format_ident!("{}_resource", signature.ident.unraw())
}

fn route_function(function: &ItemFn, options: &Options) -> Result<TokenStream> {
    let ItemFn { vis, sig: signature, attrs, .. } = function;
    let output = checked_output(signature)?;
    let parameters = pair(signature, options)?;
    let [state, request, route] =
        ["state", "request", "route"].map(|name| Ident::new(name, Span::mixed_site()));

    let function_name = &signature.ident;
    let receiver = signature.receiver().map(|_| quote!(#state,));
    let (generics, state_type, callee) = if options.in_impl || receiver.is_some() {
        (quote!(), quote!(Self), quote!(Self::#function_name))
    } else {
        (quote!(<S: Send + Sync + 'static>), quote!(S), quote!(#function_name))
    };
    let arguments = parameters.iter().map(|parameter| parameter.argument(&request));
    let wait = signature.asyncness.map(|_| quote!(.await));
    // Converting here, not in the router, lets the function return a borrow of its state.
    let convert = quote_spanned! {output.span()=>
        <#output as ::bookwheel_resources::IntoContents>::into_contents
    };
    let listed_as = quote_spanned!(output.span()=> .listed_as::<#output>());

    let name = (options.name.as_ref())
        .map_or_else(|| function_name.unraw().to_string().to_token_stream(), Expr::to_token_stream);
    let address = &options.address;
    let description = Some(doc_comment(attrs)).filter(|text| !text.is_empty()).into_iter();
    let builder_calls = options.builder_calls();
    let declarations =
        parameters.iter().map(|parameter| parameter.declaration(&route, options.has_tool));
    let output_probe = options.has_tool.then(|| probe(&output.to_token_stream())).into_iter();

    let route_function_name = route_function_name(signature);
    let summary = format!(" The route of `{}`.", address.value());
    Ok(quote! {
        #[doc = #summary]
        #vis fn #route_function_name #generics () -> ::bookwheel_resources::Route<#state_type> {
            #[allow(unused_imports)]
            use ::bookwheel_resources::macro_support::{
                OutputWithSchema as _, ParamWithSchema as _, WithoutSchema as _,
            };
            #[allow(unused_variables)]
            let #route = ::bookwheel_resources::Route::new(
                #name,
                #address,
                async |#state: &#state_type, #request: ::bookwheel_resources::ReadRequest| {
                    #convert(#callee(#receiver #(#arguments),*) #wait)
                },
            )
            #listed_as
            #(.with_description(#description))*
            #builder_calls;
            #(#declarations)*
            #(let #route = #output_probe.declare_output(#route);)*
            #route
        }
    })
}

/// The return type, if the signature is one that a router can call.
fn checked_output(signature: &Signature) -> Result<&Type> {
    if let Some(receiver) = signature.receiver()
        && receiver.to_token_stream().to_string() != "& self"
    {
        let advice = "reads run side by side, so take `&self`, and keep what changes in a `Mutex`";
        return Err(Error::new_spanned(receiver, advice));
    }
    if !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(
            &signature.generics,
            "a resource cannot be generic; name the types",
        ));
    }
    match &signature.output {
        ReturnType::Type(_, output) if matches!(**output, Type::ImplTrait(_)) => {
            Err(Error::new_spanned(output, "the return type decides the MIME type, so name it"))
        }
        ReturnType::Type(_, output) => Ok(output),
        ReturnType::Default => Err(Error::new_spanned(
            &signature.ident,
            "a resource returns its contents; add `-> String`, `-> Json<T>` or `-> Vec<u8>`",
        )),
    }
}

/// The text of the doc comment, without the space after each `///`.
pub fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    let lines: Vec<_> =
        lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect();
    lines.join("\n").trim().to_owned()
}
