package dev.stichtag.store.embedded;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The programs of one PostgreSQL installation, and the account that they run as. */
record PostgresPrograms(Path bin, Account account, int majorVersion) {
    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");
    private static final int NOBODY_ID = 65_534;

    /** PostgreSQL refuses to run as root. All but the first are ways for root to run it as someone else. */
    enum Account {
        CURRENT(""),
        /** Root's files stay root's. Many containers forbid user namespaces. */
        USER_NAMESPACE("unshare -U"),
        NOBODY("setpriv --reuid=65534 --regid=65534 --clear-groups"),
        /** For binaries or data below a folder that only root may enter, such as its home. */
        NOBODY_WITH_FILE_ACCESS("setpriv --reuid=65534 --regid=65534 --clear-groups --securebits=+no_setuid_fixup"
                + " --inh-caps=+dac_override --ambient-caps=+dac_override");

        private final String prefix;

        Account(String prefix) {
            this.prefix = prefix;
        }

        List<String> running(List<String> command) {
            List<String> words = new ArrayList<>(prefix.isEmpty() ? List.of() : List.of(prefix.split(" ")));
            words.addAll(command);
            return words;
        }
    }

    record Outcome(boolean succeeded, String output) {}

    static boolean isRoot() {
        return "root".equals(System.getProperty("user.name"));
    }

    static PostgresPrograms find(Path bin, Path dataFolder) {
        List<Account> accounts = isRoot()
                ? List.of(Account.USER_NAMESPACE, Account.NOBODY, Account.NOBODY_WITH_FILE_ACCESS)
                : List.of(Account.CURRENT);
        return find(bin, dataFolder, accounts);
    }

    /** Takes the first of the accounts that can run the server and enter the data folder. */
    static PostgresPrograms find(Path bin, Path dataFolder, List<Account> accounts) {
        for (String program : List.of("postgres", "initdb", "pg_ctl")) {
            if (!Files.isExecutable(bin.resolve(program))) {
                throw new LocalServerFailure(bin + " has no program named " + program
                        + ". Set STICHTAG_POSTGRES_BIN to the bin folder of a PostgreSQL server's installation.");
            }
        }
        Path absolute = bin.toAbsolutePath();
        List<String> probe = List.of(
                "/bin/sh",
                "-c",
                "cd \"$1\" && exec \"$2\" --version",
                "probe",
                dataFolder.toString(),
                absolute.resolve("postgres").toString());
        StringBuilder refusals = new StringBuilder();
        for (Account account : accounts) {
            Outcome outcome = run(process(account.running(probe)));
            Matcher version = VERSION.matcher(outcome.output());
            if (outcome.succeeded() && version.find()) {
                return new PostgresPrograms(absolute, account, Integer.parseInt(version.group(1)));
            }
            refusals.append("\n  ").append(outcome.output().strip());
        }
        throw new LocalServerFailure("The PostgreSQL in " + bin + " cannot be run here:" + refusals + "\n"
                + (isRoot() ? "Run stichtag as a user other than root, or set" : "Set")
                + " STICHTAG_POSTGRES_BIN to an installed PostgreSQL's bin folder, or STICHTAG_STORE_URL to a running"
                + " server.");
    }

    List<String> command(String program, List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(bin.resolve(program).toString());
        command.addAll(arguments);
        return account.running(command);
    }

    /** Makes a file or a tree the account's, if root started us. The account can differ from one start to the next. */
    void handOver(Path tree) throws IOException {
        if (account == Account.CURRENT) {
            return;
        }
        Integer owner = account == Account.USER_NAMESPACE ? 0 : NOBODY_ID;
        if (owner.equals(Files.getAttribute(tree, "unix:uid"))) {
            return;
        }
        try (Stream<Path> walk = Files.walk(tree)) {
            // The top goes last, so that an interrupted hand-over is repeated.
            List<Path> files = walk.toList();
            for (int i = files.size() - 1; i >= 0; i--) {
                Files.setAttribute(files.get(i), "unix:gid", owner, LinkOption.NOFOLLOW_LINKS);
                Files.setAttribute(files.get(i), "unix:uid", owner, LinkOption.NOFOLLOW_LINKS);
            }
        }
    }

    /** A process that the user's own PostgreSQL and language settings do not reach. */
    static ProcessBuilder process(List<String> command) {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(Path.of("/").toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
        builder.environment().put("LC_ALL", "C");
        return builder;
    }

    static Outcome run(ProcessBuilder builder) {
        try {
            Process process = builder.redirectErrorStream(true).start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            return new Outcome(process.onExit().join().exitValue() == 0, output);
        } catch (IOException e) {
            return new Outcome(false, String.valueOf(e.getMessage()));
        }
    }
}
