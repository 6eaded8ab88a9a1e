//! The hosts, and where each keeps its servers.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    ClaudeDesktop,
    VsCode,
    Cursor,
    Codex,
    Gemini,
}

/// The directories that configs are found from.
#[derive(Debug, Clone, Default)]
pub struct Places {
    pub home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub applications: PathBuf,
    /// `%LOCALAPPDATA%\Packages`, on Windows.
    pub packages: Option<PathBuf>,
    /// `CLAUDE_CONFIG_DIR`.
    pub claude_code_home: Option<PathBuf>,
    /// `CODEX_HOME`.
    pub codex_home: Option<PathBuf>,
    /// `GEMINI_CLI_HOME`.
    pub gemini_home: Option<PathBuf>,
    pub project: PathBuf,
}

impl Host {
    pub const ALL: [Self; 6] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::VsCode,
        Self::Cursor,
        Self::Codex,
        Self::Gemini,
    ];

    /// Its name on a command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::VsCode => "vscode",
            Self::Cursor => "cursor",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub(crate) fn user_file(self, places: &Places) -> PathBuf {
        let Places { home, applications, .. } = places;
        let or_home = |chosen: &Option<PathBuf>| chosen.as_ref().unwrap_or(home).clone();
        match self {
            Self::ClaudeCode => or_home(&places.claude_code_home).join(".claude.json"),
            Self::ClaudeDesktop => (places.packages.as_deref().and_then(packaged_claude))
                .unwrap_or_else(|| applications.join("Claude"))
                .join("claude_desktop_config.json"),
            Self::VsCode => applications.join("Code").join("User").join("mcp.json"),
            Self::Cursor => home.join(".cursor").join("mcp.json"),
            Self::Codex => {
                places.codex_home.clone().unwrap_or_else(|| home.join(".codex")).join("config.toml")
            }
            Self::Gemini => or_home(&places.gemini_home).join(".gemini").join("settings.json"),
        }
    }

    pub(crate) fn project_file(self, project: &Path) -> Option<PathBuf> {
        Some(match self {
            Self::ClaudeCode => project.join(".mcp.json"),
            Self::ClaudeDesktop => return None,
            Self::VsCode => project.join(".vscode").join("mcp.json"),
            Self::Cursor => project.join(".cursor").join("mcp.json"),
            Self::Codex => project.join(".codex").join("config.toml"),
            Self::Gemini => project.join(".gemini").join("settings.json"),
        })
    }

    pub(crate) fn servers_key(self) -> &'static str {
        match self {
            Self::VsCode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}

/// Windows redirects the `%APPDATA%` of the MSIX build into its package.
fn packaged_claude(packages: &Path) -> Option<PathBuf> {
    (fs::read_dir(packages).ok()?.flatten())
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
        .find(|directory| directory.is_dir())
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::VsCode => "VS Code",
            Self::Cursor => "Cursor",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        })
    }
}
