package dev.stichtag.server;

import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;

/** What a pod is started for. All keep their project's views and search indexes up. */
public enum Duty {
    ALL,
    /** Answers requests, and takes no changes. */
    SERVE,
    /** Takes changes and does the scheduled work, and answers little else than its status. */
    INGEST;

    public boolean ingests() {
        return this != SERVE;
    }

    /** @throws UserError if a request for this path is for the other kind of pod */
    public void require(String path) {
        boolean push = path.matches("/v1/changes/?");
        if (this == SERVE
                ? push
                : this == INGEST
                        && !push
                        && path.startsWith("/v1/")
                        && !path.matches("/v1/(status|caller|sources/[^/]+/watermark)/?")) {
            throw new UserError(
                    UserError.Kind.CONFLICT,
                    "other_duty",
                    "a pod that " + (push ? "ingests" : "serves"),
                    "one that was started with --only " + Words.of(this),
                    "Send it to the other pods.");
        }
    }
}
