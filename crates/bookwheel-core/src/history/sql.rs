//! Running one SQL text on SQLite or on PostgreSQL, so that history is written once.

use std::error::Error as StdError;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use rusqlite::params_from_iter;
use rusqlite::types::{FromSql, ValueRef};
use tokio_postgres::types::private::BytesMut;
use tokio_postgres::types::{self as pg, IsNull, Type};

use crate::Result;
use crate::team::Connection;

/// For the placeholders `?` and `?1`.
pub(crate) type Values<'a> = &'a [&'a dyn Bind];

pub(crate) enum Sql {
    Sqlite(rusqlite::Connection),
    /// To write, it must be inside a transaction.
    Postgres(Arc<Connection>),
}

pub(crate) struct Row<'a>(Vec<ValueRef<'a>>);

impl Row<'_> {
    pub fn get<T: FromSql>(&self, column: usize) -> Result<T> {
        let value = self.0[column];
        let wrong =
            |cause| rusqlite::Error::FromSqlConversionFailure(column, value.data_type(), cause);
        Ok(T::column_result(value).map_err(|cause| wrong(cause.into()))?)
    }
}

impl Sql {
    pub fn rows<T>(
        &self,
        sql: &str,
        values: Values<'_>,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        match self {
            Self::Sqlite(db) => {
                let mut statement = db.prepare_cached(sql)?;
                let columns = statement.column_count();
                let rows = statement.query(params_from_iter(values.iter().map(|it| it.cell())))?;
                let rows = rows.and_then(|row| {
                    read(&Row((0..columns).map(|at| row.get_ref(at)).collect::<Result<_, _>>()?))
                });
                rows.collect()
            }
            Self::Postgres(db) => {
                let rows = with_cells(values, |values| db.query(&numbered(sql), values))?;
                let rows = rows.iter().map(|row| {
                    read(&Row((0..row.len()).map(|at| row.get::<_, Cell<'_>>(at).0).collect()))
                });
                rows.collect()
            }
        }
    }

    /// The first column of the last row.
    pub fn value<T: FromSql>(&self, sql: &str, values: Values<'_>) -> Result<Option<T>> {
        Ok(self.rows(sql, values, |row| row.get(0))?.pop())
    }

    /// Gives the new row's id.
    pub fn insert(&self, sql: &str, values: Values<'_>) -> Result<i64> {
        let id = self.value(&format!("{sql} RETURNING id"), values)?;
        Ok(id.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// Gives the number of rows changed.
    pub fn execute(&self, sql: &str, values: Values<'_>) -> Result<usize> {
        match self {
            Self::Sqlite(db) => Ok(db
                .prepare_cached(sql)?
                .execute(params_from_iter(values.iter().map(|it| it.cell())))?),
            Self::Postgres(db) => with_cells(values, |values| db.execute(&numbered(sql), values)),
        }
    }

    /// All of `work` is done, or none.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Self::Sqlite(db) = self else { return work() };
        let transaction = db.unchecked_transaction()?;
        let outcome = work()?;
        Ok(transaction.commit().map(|()| outcome)?)
    }

    /// Runs statements that only SQLite needs.
    pub fn on_sqlite(&self, sql: &str) -> Result<()> {
        if let Self::Sqlite(db) = self { Ok(db.execute_batch(sql)?) } else { Ok(()) }
    }

    pub fn postgres(&self) -> Option<&Connection> {
        if let Self::Postgres(db) = self { Some(db) } else { None }
    }
}

fn numbered(sql: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\?([0-9]*)").expect("the pattern is valid"));
    let mut count = 0;
    let numbered = PLACEHOLDER.replace_all(sql, |found: &Captures<'_>| {
        count += 1;
        format!("${}", found[1].parse().unwrap_or(count))
    });
    numbered.into_owned()
}

fn with_cells<T>(values: Values<'_>, run: impl FnOnce(&[&(dyn pg::ToSql + Sync)]) -> T) -> T {
    let cells: Vec<_> = values.iter().map(|value| Cell(value.cell())).collect();
    run(&cells.iter().map(|cell| cell as _).collect::<Vec<_>>())
}

/// History's columns are all `bigint`, `text` or `bytea`.
#[derive(Debug)]
struct Cell<'a>(ValueRef<'a>);

type Converted<T> = Result<T, Box<dyn StdError + Sync + Send>>;

impl pg::ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self.0 {
            ValueRef::Null => Ok(IsNull::Yes),
            ValueRef::Integer(number) => number.to_sql_checked(kind, out),
            ValueRef::Real(number) => number.to_sql_checked(kind, out),
            // PostgreSQL's text cannot hold a zero.
            ValueRef::Text(text) => {
                String::from_utf8_lossy(text).replace('\0', "\u{fffd}").to_sql_checked(kind, out)
            }
            ValueRef::Blob(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    pg::to_sql_checked!();
}

impl<'a> pg::FromSql<'a> for Cell<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(Self(match *kind {
            Type::INT8 => ValueRef::Integer(pg::FromSql::from_sql(kind, raw)?),
            Type::TEXT => ValueRef::Text(raw),
            _ => ValueRef::Blob(raw),
        }))
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self(ValueRef::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// What can stand for a placeholder.
pub(crate) trait Bind {
    fn cell(&self) -> ValueRef<'_>;
}

macro_rules! bind {
    ($($kind:ty => $cell:expr),*) => {$(
        impl Bind for $kind {
            fn cell(&self) -> ValueRef<'_> {
                const CELL: fn(&$kind) -> ValueRef<'_> = $cell;
                CELL(self)
            }
        }
    )*};
}

bind! {
    i64 => |it| ValueRef::Integer(*it),
    u32 => |it| ValueRef::Integer((*it).into()),
    str => |it| it.into(),
    String => |it| it.as_str().into(),
    [u8] => |it| it.into(),
    [u8; 32] => |it| it[..].into()
}

impl<T: Bind + ?Sized> Bind for &T {
    fn cell(&self) -> ValueRef<'_> {
        T::cell(self)
    }
}

impl<T: Bind> Bind for Option<T> {
    fn cell(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::cell)
    }
}
