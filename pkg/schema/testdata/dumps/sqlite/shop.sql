CREATE TABLE teams (id integer primary key autoincrement, name text not null unique collate nocase, -- Shown; never parsed
  owner_id integer references members, plan text not null default 'free' check (plan in ('free','team')), made datetime default current_timestamp, region text as (upper(name)));
CREATE TABLE sqlite_sequence(name,seq);
CREATE TABLE [order] (team_id integer not null, n integer not null, total real default (1.5 * 2), primary key (team_id, n desc),
  foreign key (team_id) references teams (id) on delete cascade deferrable initially deferred) strict, without rowid;
CREATE TABLE `members` (id integer primary key, email);
CREATE UNIQUE INDEX members_email on members (lower(email)) where email is not null;
CREATE VIRTUAL TABLE notes using fts5(body)
/* notes(body) */;
CREATE TABLE 'notes_data'(id INTEGER PRIMARY KEY, block BLOB);
CREATE TABLE 'notes_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE 'notes_content'(id INTEGER PRIMARY KEY, c0);
CREATE TABLE 'notes_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE 'notes_config'(k PRIMARY KEY, v) WITHOUT ROWID;
CREATE VIEW totals as select team_id, sum(total) as total from [order] group by team_id
/* totals(team_id,total) */;
CREATE TRIGGER tidy after insert on members begin update members set email = trim(email) where id = new.id; end;
CREATE TABLE sqlite_stat1(tbl,idx,stat);
CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample);
