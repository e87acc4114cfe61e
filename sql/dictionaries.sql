-- One row is a sense, as it was ingested. `sense` is numbered from 1 within a headword.
create or replace view definitions as
select _sources.name as source, headword, sense, definition
from _definitions
join _sources using (source_id);
