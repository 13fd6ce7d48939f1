package dev.stichtag.server;

import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.regex.Pattern;

/** What a pod is started for. All keep their project's views and search indexes up. */
public enum Workload {
    ALL,
    /** Answers requests, and takes no changes. */
    SERVE,
    /** Takes changes and does the scheduled work, and answers little else than its status. */
    INGEST;

    private static final Pattern PUSH = Pattern.compile("/v1/changes/?");
    private static final Pattern FOR_ANY_POD = Pattern.compile("/v1/(status|caller|sources/[^/]+/watermark)/?");

    public boolean ingests() {
        return this != SERVE;
    }

    /** @throws UserError if a request for this path is for the other kind of pod */
    public void require(String path) {
        boolean push = PUSH.matcher(path).matches();
        boolean refused = switch (this) {
            case ALL -> false;
            case SERVE -> push;
            case INGEST -> !push && isRoute(path) && !FOR_ANY_POD.matcher(path).matches();
        };
        if (refused) {
            throw UserError.conflict(
                    "other_duty",
                    "a pod that " + (push ? "ingests" : "serves"),
                    "one that was started with --only " + Words.of(this),
                    "Send it to the other pods.");
        }
    }

    /** Whether a path is one of ours that gives data, and neither a probe nor a file of the console. */
    public static boolean isRoute(String path) {
        return path.startsWith("/v1/") || path.contains("/get-online-features");
    }
}
