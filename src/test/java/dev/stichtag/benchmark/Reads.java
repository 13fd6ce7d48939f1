package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.Client;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Eight clients, each of which asks again as soon as it has its answer. */
record Reads(Rig rig) {
    static final int CLIENTS = 8;
    static final Duration WARM_UP = Duration.ofSeconds(Rig.CHANGES < 1_000_000 ? 1 : 25);
    private static final Duration RUN = Duration.ofSeconds(3);

    /** One request over a connection. */
    interface Call<C> {
        void make(C connection, Random random) throws Exception;
    }

    /** Warms all kinds up together, and then lets them take turns. */
    void measure(String url, Map<String, Function<Random, String>> kinds) throws Exception {
        List<Function<Random, String>> all = List.copyOf(kinds.values());
        nanos(url, WARM_UP, random -> all.get(random.nextInt(all.size())).apply(random));
        for (int run = 0; run < Rig.RUNS; run++) {
            for (Map.Entry<String, Function<Random, String>> kind : kinds.entrySet()) {
                long[] nanos = nanos(url, RUN, kind.getValue());
                rig.figures.add(kind.getKey() + ", p50 ms", Figures.percentile(nanos, 50));
                rig.figures.add(kind.getKey() + ", p99 ms", Figures.percentile(nanos, 99));
            }
        }
    }

    /** Reads a table that holds the view's current values. */
    void byPrimaryKey(String name, Map<Integer, String> view) throws Exception {
        String database = rig.newDatabase();
        Stores.execute(
                database,
                "CREATE TABLE account (account_id bigint PRIMARY KEY, balance numeric, payments bigint, largest_payment numeric, counterparties bigint); INSERT INTO account VALUES "
                        + view.entrySet().stream()
                                .map(row -> "(" + row.getKey() + ","
                                        + row.getValue().replace('|', ',') + ")")
                                .collect(Collectors.joining(",")));
        List<Integer> accounts = List.copyOf(view.keySet());
        int port = LoopbackPorts.next();
        try (Measured server = Measured.java(
                rig.folder.resolve("keys.log"),
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                KeyServer.class.getName(),
                database,
                Integer.toString(port))) {
            server.awaitLine("listening");
            String url = "http://127.0.0.1:" + port;
            assertThat(new Client(url)
                            .get("/" + accounts.get(0))
                            .get("payments")
                            .text())
                    .isEqualTo(view.get(accounts.get(0)).split("\\|")[1]);
            measure(url, Map.of(name, random -> "/" + accounts.get(random.nextInt(accounts.size()))));
        }
        rig.drop(database);
    }

    private static long[] nanos(String url, Duration length, Function<Random, String> path) throws Exception {
        return nanos(length, () -> new HttpConnection(url), (connection, random) -> connection.get(path.apply(random)));
    }

    static <C extends AutoCloseable> long[] nanos(Duration length, Callable<C> connect, Call<C> call) throws Exception {
        return nanos(length, CLIENTS, connect, call);
    }

    static <C extends AutoCloseable> long[] nanos(Duration length, int count, Callable<C> connect, Call<C> call)
            throws Exception {
        long end = System.nanoTime() + length.toNanos();
        List<Callable<long[]>> clients = IntStream.range(0, count)
                .<Callable<long[]>>mapToObj(seed -> () -> {
                    Random random = new Random(end + seed);
                    LongStream.Builder nanos = LongStream.builder();
                    try (C connection = connect.call()) {
                        for (long started = System.nanoTime(); started < end; started = System.nanoTime()) {
                            call.make(connection, random);
                            nanos.add(System.nanoTime() - started);
                        }
                    }
                    return nanos.build().toArray();
                })
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(count);
        try {
            LongStream all = LongStream.empty();
            for (Future<long[]> client : threads.invokeAll(clients)) {
                all = LongStream.concat(all, LongStream.of(client.get()));
            }
            return all.toArray();
        } finally {
            threads.shutdown();
        }
    }
}
