-- `cleaned` is the character after clean-up, without case folding. Applying any migration refills the table.
alter table _chars add column cleaned varchar;
