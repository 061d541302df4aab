-- One row per Slack message that asks Pulley something. Its keys are what drops a second delivery.
CREATE TABLE inbox (
    channel text NOT NULL,
    ts text NOT NULL,
    id text GENERATED ALWAYS AS (channel || ':' || ts) STORED PRIMARY KEY,
    client_msg_id text UNIQUE,  -- one message has been seen to arrive under two ts values
    thread_ts text NOT NULL,
    user_id text NOT NULL,
    text text NOT NULL,  -- emptied once finished
    externally_shared boolean NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    excused integer NOT NULL DEFAULT 0,  -- attempts ended by a Slack outage or a shutdown
    posts integer NOT NULL DEFAULT 0,  -- chat.postMessage calls that may have gone through
    reply_ts text,
    received_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);

CREATE INDEX inbox_finished_at ON inbox (finished_at);
