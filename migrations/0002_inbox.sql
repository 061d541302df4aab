-- One row per Slack message that asks Pulley something. Its keys are what drops a second delivery.
CREATE TABLE inbox (
    channel text NOT NULL,
    ts text NOT NULL,
    id text GENERATED ALWAYS AS (channel || ':' || ts) STORED PRIMARY KEY,
    client_msg_id text UNIQUE,  -- one message has been seen to arrive under two ts values
    thread_ts text NOT NULL,
    thread text GENERATED ALWAYS AS (channel || ':' || thread_ts) STORED,
    lane text NOT NULL,  -- one lane's rows are replied to one at a time, in order
    user_id text NOT NULL,
    text text NOT NULL,  -- emptied once finished
    externally_shared boolean NOT NULL,
    refusal text,  -- for a question over a limit: what to say instead, empty for nothing
    withdrawn boolean NOT NULL DEFAULT false,  -- deleted in Slack
    attempts integer NOT NULL DEFAULT 0,  -- also the fence: only the latest attempt may post
    excused integer NOT NULL DEFAULT 0,  -- attempts that ended through no fault of the question
    posts integer NOT NULL DEFAULT 0,  -- chat.postMessage calls that may have gone through
    reply_ts text,
    received_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);

CREATE INDEX inbox_finished_at ON inbox (finished_at);
CREATE INDEX inbox_waiting ON inbox (lane) WHERE finished_at IS NULL;
CREATE INDEX inbox_by_person ON inbox (user_id, (ts::numeric));
