//! The arguments of `#[resource(…)]`.

use bookwheel_uri_template::UriTemplate;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Error, Expr, LitStr, Result, Token,
    meta::ParseNestedMeta,
    parse::{Parse, ParseStream, Parser},
    spanned::Spanned,
};

/// The option by which `#[resource_router]` says that the function is inside an `impl` block.
pub const IN_IMPL: &str = "__in_impl";

const KNOWN: &str = "name, description, title, size, mime_type, icon, audience, priority, \
                     last_modified, ttl_ms, cache_scope, tool, open_world, list, complete";

pub struct Options {
    pub address: LitStr,
    pub template: UriTemplate,
    pub name: Option<Expr>,
    pub has_tool: bool,
    pub in_impl: bool,
    builder_calls: TokenStream,
    audience: Vec<TokenStream>,
    annotations: TokenStream,
    ttl_ms: Option<Expr>,
    cache_scope: Option<TokenStream>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        if !input.peek(LitStr) {
            return Err(Error::new(
                input.span(),
                "a resource needs an address first, as in `#[resource(\"notes://{id}\")]`",
            ));
        }
        let address: LitStr = input.parse()?;
        let template = address.value().parse().map_err(|cause| {
            Error::new(address.span(), format!("the address is malformed: {cause}"))
        })?;
        let mut options = Self {
            address,
            template,
            name: None,
            has_tool: false,
            in_impl: false,
            builder_calls: TokenStream::new(),
            audience: Vec::new(),
            annotations: TokenStream::new(),
            ttl_ms: None,
            cache_scope: None,
        };
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
            syn::meta::parser(|option| options.read(&option)).parse2(input.parse()?)?;
        }
        Ok(options)
    }
}

impl Options {
    fn read(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let support = quote!(::bookwheel_resources::macro_support);
        let key = option.path.require_ident()?;
        let value = || option.value()?.parse::<Expr>();
        match key.to_string().as_str() {
            "name" => self.name = Some(value()?),
            "description" | "title" | "size" | "mime_type" | "tool" => {
                self.has_tool |= key == "tool";
                let (method, value) = (quote::format_ident!("with_{key}"), value()?);
                self.builder_calls.extend(quote!(.#method(#value)));
            }
            "icon" => {
                let source = value()?;
                self.builder_calls.extend(quote!(.with_icon(#support::Icon::new(#source))));
            }
            "audience" => {
                let role = variant(option, &["User", "Assistant"])?;
                self.audience.push(quote!(#support::Role::#role));
            }
            "priority" | "last_modified" => {
                let value = value()?;
                let value = if key == "priority" { quote!(#value) } else { quote!(#value.into()) };
                self.annotations
                    .extend(quote!(annotations.#key = ::core::option::Option::Some(#value);));
            }
            "ttl_ms" => self.ttl_ms = Some(value()?),
            "cache_scope" => self.cache_scope = Some(variant(option, &["Public", "Private"])?),
            "open_world" => self.builder_calls.extend(quote!(.with_open_world())),
            "list" if self.template.is_fixed() => {
                return Err(option.error("a fixed address is listed already; remove `list`"));
            }
            "list" => {
                let lister = value()?;
                self.builder_calls.extend(quote_spanned!(lister.span()=> .with_lister(#lister)));
            }
            "complete" => option.parse_nested_meta(|completer| self.read_completer(&completer))?,
            IN_IMPL => self.in_impl = true,
            _ => return Err(option.error(format!("unknown option `{key}`; use one of: {KNOWN}"))),
        }
        Ok(())
    }

    fn read_completer(&mut self, completer: &ParseNestedMeta) -> Result<()> {
        let name = syn::ext::IdentExt::unraw(completer.path.require_ident()?).to_string();
        if self.template.names().all(|known| known != name) {
            let known = self.template.names().collect::<Vec<_>>().join(", ");
            return Err(completer.error(format!(
                "the address has no placeholder `{name}` to complete; use one of: {known}"
            )));
        }
        let function: Expr = completer.value()?.parse()?;
        self.builder_calls
            .extend(quote_spanned!(function.span()=> .with_completer(#name, #function)));
        Ok(())
    }

    /// The calls on `Route` that these options stand for.
    pub fn builder_calls(&self) -> TokenStream {
        let support = quote!(::bookwheel_resources::macro_support);
        let Self { audience, annotations, .. } = self;
        let mut calls = self.builder_calls.clone();
        if !audience.is_empty() || !annotations.is_empty() {
            let audience =
                (!audience.is_empty()).then(|| quote!(.with_audience([#(#audience),*].into())));
            calls.extend(quote!(.with_annotations({
                #[allow(unused_mut)]
                let mut annotations = #support::Annotations::default() #audience;
                #annotations
                annotations
            })));
        }
        if self.ttl_ms.is_some() || self.cache_scope.is_some() {
            let ttl_ms = self.ttl_ms.as_ref().map_or_else(|| quote!(0), |ttl_ms| quote!(#ttl_ms));
            let scope = self.cache_scope.clone().unwrap_or_else(|| quote!(Private));
            calls.extend(quote! {
                .with_cache(::core::time::Duration::from_millis(#ttl_ms), #support::CacheScope::#scope)
            });
        }
        calls
    }
}

/// Reads a string that is one of `variants` in lower case.
fn variant(option: &ParseNestedMeta, variants: &[&str]) -> Result<TokenStream> {
    let given: LitStr = option.value()?.parse()?;
    match variants.iter().find(|variant| variant.to_lowercase() == given.value()) {
        Some(variant) => {
            let variant = syn::Ident::new(variant, given.span());
            Ok(quote!(#variant))
        }
        None => {
            let known = variants.join("\" or \"").to_lowercase();
            Err(Error::new(given.span(), format!("use \"{known}\"")))
        }
    }
}
