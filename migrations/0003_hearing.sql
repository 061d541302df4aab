-- One row: up to when Slack's events have been heard or caught up with, by any replica.
CREATE TABLE hearing (heard_until timestamptz NOT NULL);

INSERT INTO hearing VALUES ('epoch');
