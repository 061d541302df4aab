-- Who said "I am LOGIN".
CREATE TABLE people (
    user_id text PRIMARY KEY,
    login text NOT NULL
);
