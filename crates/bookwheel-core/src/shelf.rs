//! The set of served folders. Every job is a method of [`Shelf`], in the module for that job.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bookwheel_convert::Workers;

use crate::error::refuse;
use crate::folder::{Folder, cache};
use crate::history::History;
use crate::meaning::Meaning;
use crate::upkeep::Background;
use crate::{Access, Error, Result, Settings, Team, state};

pub(crate) const NO_FOLDERS: &str =
    "the database has no folder for you. `bookwheel import` makes one, and a token must name it.";

/// A cheap handle that any thread may use. All methods block.
#[derive(Clone)]
pub struct Shelf(pub(crate) Arc<View>);

/// What one caller sees. A folder that is not here cannot be reached.
pub(crate) struct View {
    pub folders: Vec<Arc<Folder>>,
    pub inbox: Option<String>,
    pub history: History,
    pub access: Arc<Access>,
    pub shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub meaning: Meaning,
    pub background: OnceLock<Background>,
    team: Option<Arc<Team>>,
    inbox: Option<String>,
}

/// Asks a call on another thread to stop.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Shelf {
    /// Checks the folders and finishes any write that a crash cut short. Scans and loads nothing.
    pub fn open(settings: &Settings) -> Result<Self> {
        let shelf = Self::of(settings)?;
        shelf.0.folders.iter().for_each(|folder| cache::note_use(&folder.cache));
        cache::delete_unused(&settings.cache_dir);
        Ok(shelf)
    }

    fn of(settings: &Settings) -> Result<Self> {
        state::create_private_dir(&settings.data_dir)?;
        state::create_private_dir(&settings.cache_dir)?;
        let (program, arguments) = settings.converter.clone();
        let workers = Arc::new(Workers::new(program, arguments));
        let team = settings.database.as_ref().map(|url| Team::open(url, settings, workers.clone()));
        let shared = Arc::new(Shared {
            meaning: Meaning::new(settings.model.clone()),
            background: OnceLock::new(),
            team: team.transpose()?.map(Arc::new),
            inbox: settings.inbox.as_ref().map(|name| name.to_lowercase()),
        });
        let access = Arc::new(Access::full());
        if let Some(team) = &shared.team {
            return Ok(Self::of_team(&shared, team, team.folders()?, access));
        }
        let mut folders: Vec<Arc<Folder>> = Vec::new();
        for folder in &settings.folders {
            let folder = Folder::on_disk(folder, settings, &workers)?;
            if let Some(twin) = folders.iter().find(|other| other.name == folder.name) {
                let (first, second) = (twin.root().to_owned(), folder.root().to_owned());
                return Err(Error::DuplicateFolderName { name: folder.name, first, second });
            }
            folders.push(Arc::new(folder));
        }
        let history = History::in_file(&settings.data_dir, folders.clone());
        let shelf =
            Self(View { folders, inbox: shared.inbox.clone(), history, access, shared }.into());
        if let Some(inbox) = shelf.0.inbox.as_ref().filter(|name| shelf.folder(name).is_err()) {
            refuse!(
                "the inbox `{inbox}` is none of the folders: {}.",
                shelf.folder_names().join(", ")
            );
        }
        if let Err(error) = shelf.0.history.recover() {
            tracing::warn!("{error}");
        }
        Ok(shelf)
    }

    /// The one place where access is checked: the other folders are left out, or made read-only.
    fn of_team(shared: &Arc<Shared>, team: &Team, all: Vec<Folder>, access: Arc<Access>) -> Self {
        let readable = all.into_iter().filter(|folder| access.may_read(&folder.name));
        let limited = readable.map(|it| Folder { read_only: !access.may_write(&it.name), ..it });
        let folders: Vec<_> = limited.map(Arc::new).collect();
        let inbox = shared.inbox.clone().filter(|inbox| access.may_write(inbox));
        let history = History::in_database(team.database.clone(), folders.clone());
        Self(View { folders, inbox, history, access, shared: shared.clone() }.into())
    }

    /// The database, if the folders are a team's.
    pub fn team(&self) -> Option<&Arc<Team>> {
        self.0.shared.team.as_ref()
    }

    pub(crate) fn team_or_refusal(&self) -> Result<&Arc<Team>> {
        self.team().ok_or_else(|| Error::Invalid("this needs a team's database.".into()))
    }

    /// A team's folders as someone with that access sees them.
    pub fn with_access(&self, access: Access) -> Result<Self> {
        let team = self.team_or_refusal()?;
        Ok(Self::of_team(&self.0.shared, team, team.known_folders(), access.into()))
    }

    /// A shelf that has every folder and finds every write that a team's database has by now.
    /// A server calls this for each request.
    pub fn current(&self) -> Result<Self> {
        let Some(team) = self.team() else { return Ok(self.clone()) };
        let shelf = Self::of_team(&self.0.shared, team, team.folders()?, self.0.access.clone());
        shelf.keep_following();
        Ok(shelf)
    }

    /// As [`Self::current`], without asking the database.
    pub(crate) fn as_last_seen(&self) -> Self {
        let Some(team) = self.team() else { return self.clone() };
        Self::of_team(&self.0.shared, team, team.known_folders(), self.0.access.clone())
    }

    pub(crate) fn folders_on_disk(&self) -> impl Iterator<Item = &Arc<Folder>> {
        self.0.folders.iter().filter(|folder| folder.store.disk().is_some())
    }

    pub fn folder_names(&self) -> Vec<&str> {
        self.0.folders.iter().map(|folder| folder.name.as_str()).collect()
    }

    /// Whether any folder can be written to.
    pub fn is_writable(&self) -> bool {
        match self.team() {
            // The folder may be yet to come.
            Some(_) => !self.0.access.write.is_empty(),
            None => self.0.folders.iter().any(|folder| !folder.read_only),
        }
    }

    pub(crate) fn folder(&self, name: &str) -> Result<&Arc<Folder>> {
        // People also write the name of its directory, as in `Shared Drive/plan.md`.
        let wanted = name.to_ascii_lowercase().replace(' ', "-");
        match self.0.folders.iter().find(|folder| folder.name == wanted) {
            Some(folder) => Ok(folder),
            None if self.0.folders.is_empty() => refuse!("{NO_FOLDERS}"),
            None => refuse!(
                "there is no folder `{name}`. Use one of: {}.",
                self.folder_names().join(", ")
            ),
        }
    }
}

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
