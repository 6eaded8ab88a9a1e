//! The examples that end each command's help.

macro_rules! examples {
    ($($name:ident: $($line:literal),+;)+) => {
        $(pub const $name: &str = concat!("Examples:", $("\n  bookwheel ", $line),+);)+
    };
}

examples! {
    SERVE:
        "serve --folder ~/notes --folder work=~/work/notes",
        "serve --read-only --web",
        "serve --http 127.0.0.1:8000";
    SEARCH:
        "search --folder ~/notes 'when is the retro?'",
        "search '\"sixteen weeks\"' --path '*.pdf' --changed-after 30d",
        "search --exact ERR-4012 --json";
    WEB:
        "web --since week rust release",
        "web --provider brave --country DE -n 3 'opening hours'";
    NEWS:
        "news --since day 'solid-state batteries'";
    READ:
        "read 'leave.md#parental-leave'",
        "read 'report.pdf#page=3'",
        "read docs://tags",
        "read https://example.com/";
    INDEX:
        "index --folder ~/notes";
    STATUS:
        "status --folder ~/notes",
        "status --json";
    CONVERT:
        "convert report.pdf",
        "convert --main-content saved-page.html";
    HISTORY:
        "history",
        "history leave.md -n 3";
    RESTORE:
        "restore leave.md",
        "restore leave.md --revision 12",
        "restore --since 1h --client claude-code --dry-run";
    PURGE:
        "purge passwords.md",
        "purge --before 90d";
    RELINK:
        "relink /mnt/old-disk/notes --folder ~/notes";
    IMPORT:
        "import ~/handbook",
        "import --overwrite policies=./docs";
    EXPORT:
        "export ./backup",
        "export handbook=./copy";
    TOKEN:
        "token create support-bot --read '*' --write inbox",
        "token list",
        "token revoke support-bot";
    INSTALL:
        "install claude-code --folder ~/notes",
        "install claude-desktop --folder ~/notes --web --with-keys",
        "install vscode --project --name docs --folder docs --read-only --dry-run";
    UNINSTALL:
        "uninstall claude-code",
        "uninstall vscode --project --name docs";
    DOCTOR:
        "doctor",
        "doctor --folder ~/notes --web";
    COMPLETIONS:
        "completions bash > ~/.local/share/bash-completion/completions/bookwheel",
        "completions zsh > ~/.zfunc/_bookwheel",
        "completions fish > ~/.config/fish/completions/bookwheel.fish";
}
