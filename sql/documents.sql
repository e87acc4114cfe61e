-- One row is a document. `title` is null if it has none.
create or replace view documents as
select name as source, id, title, text
from _documents
join _sources using (source_id);
