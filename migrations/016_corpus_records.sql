-- Null for a file that was counted without fingerprints.
alter table _corpus_files add column file_id integer;

-- One row is a record (a line, an analysed sentence or a row of counts) of a counted file, in file order.
-- An append uses the fingerprints to recognize a file that has grown or been saved again.
create table _corpus_records (
    source_id integer not null,
    file_id integer not null,
    fingerprint ubigint not null
);
