//! A lending library. The lesson: a type of your own checks a placeholder, and bytes are a blob.
//!
//! `cargo run -p bookwheel-resources --example library`

use std::collections::BTreeMap;

use bookwheel_resources::prelude::*;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An ISBN-13, with or without hyphens.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
struct Isbn(String);

impl TryFrom<String> for Isbn {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.replace('-', "");
        let digits: Option<Vec<_>> = text.chars().map(|digit| digit.to_digit(10)).collect();
        let digits = digits.filter(|digits| digits.len() == 13).ok_or("an ISBN has 13 digits")?;
        let sum: u32 = digits[..12]
            .iter()
            .zip([1, 3].iter().cycle())
            .map(|(digit, weight)| digit * weight)
            .sum();
        match (digits[12], (10 - sum % 10) % 10) {
            (given, due) if given == due => Ok(Self(text)),
            (given, due) => {
                Err(format!("its check digit is {given} but should be {due}; look for a typo"))
            }
        }
    }
}

#[derive(Clone, Serialize, JsonSchema)]
struct Book {
    title: &'static str,
    author: &'static str,
    copies: usize,
    reservations: usize,
    #[serde(skip)]
    reserved_by: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Reservation {
    isbn: Isbn,
    /// The name on the member's card.
    member: String,
}

pub struct Library {
    books: Mutex<BTreeMap<Isbn, Book>>,
}

/// How long a book may be kept, and what a late one costs.
#[resource("library://policies/return", title = "Returns", mime_type = "text/markdown")]
fn return_policy() -> &'static str {
    "# Returns\n\n- Keep a book for 21 days.\n- Renew it twice, unless it is reserved.\n- A late day costs 20 cents.\n"
}

#[resource_router]
#[tool_router]
impl Library {
    /// A book's title, author and availability.
    #[resource("library://bookinfo/{isbn}", tool = "get_book_info", complete(isbn = Self::complete_isbn))]
    fn book_info(&self, isbn: Isbn) -> Answer<Json<Book>> {
        self.books.lock().get(&isbn).cloned().map(Json).ok_or_else(|| not_held(&isbn))
    }

    /// A book's cover: a stripe for each digit of its ISBN.
    #[resource("library://cover/{isbn}", mime_type = "image/png", complete(isbn = Self::complete_isbn))]
    fn cover(&self, isbn: Isbn) -> Answer<Vec<u8>> {
        self.book_info(isbn.clone())?;
        draw_stripes(&isbn).map_err(ResourceError::failed)
    }

    async fn complete_isbn(&self, request: CompletionRequest) -> Completions {
        request.matching(self.books.lock().keys().map(|isbn| &isbn.0))
    }

    /// Reserves a copy for a member, or puts them in the queue for one.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    fn reserve_book(
        &self,
        Parameters(Reservation { isbn, member }): Parameters<Reservation>,
        notifier: Notifier,
    ) -> Answer<String> {
        let mut books = self.books.lock();
        let book = books.get_mut(&isbn).ok_or_else(|| not_held(&isbn))?;
        let ahead = book.reserved_by.iter().take_while(|other| **other != member).count();
        if ahead == book.reservations {
            book.reserved_by.push(member.clone());
            book.reservations += 1;
            // Subscribers may have put the hyphens anywhere.
            notifier.updated_where(|uri| {
                uri.replace('-', "").ends_with(&format!("/bookinfo/{}", isbn.0))
            });
        }
        Ok(match ahead.checked_sub(book.copies) {
            None => format!("A copy of {} is at the desk for {member}.", book.title),
            Some(waiting) => {
                format!("{member} is number {} in the queue for {}.", waiting + 1, book.title)
            }
        })
    }
}

fn not_held(isbn: &Isbn) -> ResourceError {
    ResourceError::not_found(format!(
        "The library does not hold {}. Ask the desk to order it.",
        isbn.0
    ))
}

fn draw_stripes(isbn: &Isbn) -> Result<Vec<u8>, png::EncodingError> {
    const WIDTH: usize = 100;
    const STRIPE: usize = 12;
    let shades = isbn.0.bytes().map(|digit| (digit - b'0') * 28);
    let pixels: Vec<_> = shades.flat_map(|shade| [shade; WIDTH * STRIPE]).collect();
    let mut file = Vec::new();
    let mut writer =
        png::Encoder::new(&mut file, WIDTH as u32, (pixels.len() / WIDTH) as u32).write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

pub fn server() -> Result<Server<Library>, RouteError> {
    let books = [
        ("9790000000018", "The Salt Road", "Ilse Marrow", 1),
        ("9790000000025", "A Field Guide to Stairs", "Tomas Okonkwo", 3),
    ]
    .map(|(isbn, title, author, copies)| {
        (
            Isbn(isbn.into()),
            Book { title, author, copies, reservations: 0, reserved_by: Vec::new() },
        )
    });
    Server::builder("library", "1.0.0")
        .with_resources(Library::resource_router()?.with_route(return_policy_resource())?)
        .with_read_resource_tool()
        .with_tools(Library::tool_router())
        .build(Library { books: Mutex::new(books.into()) })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(server()?.serve_stdio().await?)
}
