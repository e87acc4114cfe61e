"""Views and macros, one topic a file. They are made anew at every write to a store."""
