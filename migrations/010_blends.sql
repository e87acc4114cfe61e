-- A blend's parts, by name, since a part may be solved again. A pair's score is the sum of the parts' values
-- over the sum of their |weight|. A part that does not know the pair has the value `absent`, or else drops out.
create table _blend_parts (
    model_id integer not null,
    place integer not null,
    part varchar not null,
    weight double not null,
    absent double
);

-- A part's score on the common scale, and its value, are straight lines between these knots, and level
-- beyond the first and the last. A row holds a knot and the slopes up to the next.
create table _blend_knots (
    model_id integer not null,
    place integer not null,
    low double not null,
    high double not null,
    scaled double not null,
    scaled_slope double not null,
    value double not null,
    value_slope double not null
);
