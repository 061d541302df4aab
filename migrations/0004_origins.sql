-- Besides mentions and direct messages, the inbox holds follow-ups, button presses and digests.
-- A digest's ts is the time that it is due, so the primary key admits it once.
ALTER TABLE inbox
    ADD COLUMN origin text NOT NULL DEFAULT 'message'
        CHECK (origin IN ('message', 'follow_up', 'button', 'digest')),
    ADD COLUMN interrupted_ts numeric,  -- when people began to talk among themselves after it
    ADD COLUMN reacted boolean NOT NULL DEFAULT false;  -- our reaction is on it

CREATE INDEX inbox_by_thread ON inbox (thread);
CREATE INDEX inbox_reacted ON inbox (id) WHERE reacted;

-- Nothing reads these, and those of a turn that was cut off may hold diffs and logs.
DO $$ BEGIN
    IF to_regclass('checkpoint_writes') IS NOT NULL THEN DELETE FROM checkpoint_writes; END IF;
END $$;
