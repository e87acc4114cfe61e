-- The vectors of a dense model, sorted by word_id. One row is a word in the vocabulary.
-- Exactly one of the lists is set: `double_vector` if the model computed its vectors in double precision, as an SVD
-- does. `norm` is that list's L2 norm, and is never 0.
create table _dense_vectors (
    model_id integer not null,
    word_id integer not null,
    norm double not null,
    vector float[],
    double_vector double[]
);
