CREATE SCHEMA IF NOT EXISTS bookwheel;

-- One row. The identity tells this database's cache from another's.
CREATE TABLE format (version bigint NOT NULL, identity text NOT NULL);
INSERT INTO format VALUES (0, md5(random()::text || clock_timestamp()::text));

CREATE TABLE folders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    position bigint NOT NULL DEFAULT 0);

-- Hashes are BLAKE3, and `modified` is in nanoseconds since 1970.
CREATE TABLE files (
    folder bigint REFERENCES folders, path text COLLATE "C",
    hash bytea NOT NULL, size bigint NOT NULL, modified bigint NOT NULL, content bytea NOT NULL,
    PRIMARY KEY (folder, path));

-- The folder's position at which each path was last written or deleted.
CREATE TABLE journal (
    folder bigint REFERENCES folders, path text COLLATE "C", position bigint NOT NULL,
    PRIMARY KEY (folder, path));
CREATE INDEX ON journal (folder, position);

-- What each file held when it was last imported.
CREATE TABLE imports (
    folder bigint REFERENCES folders, path text COLLATE "C", hash bytea NOT NULL,
    PRIMARY KEY (folder, path));

-- A passage's int8 vectors, one after another.
CREATE TABLE vectors (model bigint, passage bigint, data bytea NOT NULL, PRIMARY KEY (model, passage));

CREATE TABLE tokens (
    name text PRIMARY KEY, hash bytea NOT NULL UNIQUE,
    reads text[] NOT NULL, writes text[] NOT NULL, created bigint NOT NULL);

-- Small texts that the replicas share, such as the saved searches.
CREATE TABLE records (name text PRIMARY KEY, content text NOT NULL);

-- The rest is history, as in the file that keeps it for folders on disk.
CREATE TABLE documents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    folder bigint NOT NULL, path text NOT NULL, arrival bigint NOT NULL);
CREATE INDEX ON documents (folder, path);

CREATE TABLE forwards (folder bigint, path text, document bigint NOT NULL, PRIMARY KEY (folder, path));

CREATE TABLE changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at bigint NOT NULL, client text NOT NULL, action text NOT NULL);

CREATE TABLE undos (
    change bigint NOT NULL REFERENCES changes ON DELETE CASCADE,
    undone bigint NOT NULL, document bigint NOT NULL);
CREATE INDEX ON undos (change);

CREATE TABLE revisions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    change bigint NOT NULL, document bigint NOT NULL,
    folder bigint NOT NULL, path text NOT NULL, from_folder bigint, from_path text,
    before bytea, after bytea, mode bigint, summary text NOT NULL, temporary text);
CREATE INDEX ON revisions (document);
CREATE INDEX ON revisions (change);

CREATE TABLE blobs (hash bytea PRIMARY KEY, base bytea, checksum bigint NOT NULL, data bytea NOT NULL);
