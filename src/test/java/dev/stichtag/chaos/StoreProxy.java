package dev.stichtag.chaos;

import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Stands between one pod and the store, and can stop a batch of payments at its {@code COMMIT}. */
final class StoreProxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final List<ServerSocket> listeners = new ArrayList<>();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final Set<Integer> localPorts = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Commit> trap = new AtomicReference<>();

    /** What becomes of a commit that is held. */
    enum Fate {
        PASS,
        CUT_BEFORE_THE_STORE_HEARS,
        CUT_BEFORE_THE_POD_HEARS,
        NEVER_ANSWERED
    }

    /** The pod has written a batch and holds its locks. The store has not heard the commit yet. */
    static final class Commit {
        private final CompletableFuture<Boolean> held = new CompletableFuture<>();
        private final CompletableFuture<Fate> fate = new CompletableFuture<>();
        private final CompletableFuture<Boolean> applied = new CompletableFuture<>();

        void meet(Fate chosen) {
            fate.complete(chosen);
        }

        /** Whether the store confirmed it. */
        boolean wasApplied() {
            return await(applied);
        }
    }

    StoreProxy(List<Integer> storePorts) throws IOException {
        for (int storePort : storePorts) {
            ServerSocket listener = new ServerSocket(LoopbackPorts.next(), 50, LOOPBACK);
            listeners.add(listener);
            spawn(() -> {
                while (true) {
                    spawn(new Link(listener.accept(), storePort)::toStore);
                }
            });
        }
    }
    /** As a URL lists them. */
    String hosts() {
        return listeners.stream()
                .map(listener -> "127.0.0.1:" + listener.getLocalPort())
                .collect(Collectors.joining(","));
    }

    /** Returns how many there were. */
    int cutConnections() {
        List<Link> all = List.copyOf(links);
        all.forEach(link -> IOUtils.closeQuietly(link.pod, link.store));
        return all.size();
    }

    /** Whether the store sees one of its connections as from this port. */
    boolean connectsFrom(int port) {
        return localPorts.contains(port);
    }

    /** Waits for the next one. */
    Commit holdCommit() {
        Commit commit = new Commit();
        trap.set(commit);
        await(commit.held);
        return commit;
    }

    private static <T> T await(CompletableFuture<T> future) {
        return future.orTimeout(Cluster.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    @Override
    public void close() throws IOException {
        listeners.forEach(IOUtils::closeQuietly);
    }

    private interface Pump {
        void run() throws IOException;
    }

    private static void spawn(Pump pump) {
        Thread thread = new Thread(() -> {
            try {
                pump.run();
            } catch (IOException closed) {
                // A pump ends with its socket.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private final class Link {
        private final Socket pod;
        private final int storePort;
        private final Socket store = new Socket();
        private volatile @Nullable Commit unanswered;

        Link(Socket pod, int storePort) {
            this.storePort = storePort;
            this.pod = pod;
        }

        void toStore() throws IOException {
            try (pod;
                    store) {
                store.connect(new InetSocketAddress(LOOPBACK, storePort));
                localPorts.add(store.getLocalPort());
                store.setTcpNoDelay(true);
                pod.setTcpNoDelay(true);
                links.add(this);
                spawn(this::toPod);
                InputStream in = pod.getInputStream();
                byte[] buffer = new byte[1 << 16];
                boolean payments = false;
                for (int count; (count = in.read(buffer)) > 0; ) {
                    String text = new String(buffer, 0, count, StandardCharsets.ISO_8859_1);
                    // The topic is sent with a batch's rows, and so is the name of this column.
                    payments = (payments && !text.contains("BEGIN\0"))
                            || (text.contains(Cluster.PAYMENTS) && text.contains("\"memo\""));
                    Commit commit = payments && text.contains("COMMIT\0") ? trap.getAndSet(null) : null;
                    if (commit != null) {
                        unanswered = commit;
                        commit.held.complete(true);
                        if (commit.fate.join() == Fate.CUT_BEFORE_THE_STORE_HEARS) {
                            commit.applied.complete(false);
                            return;
                        }
                    }
                    store.getOutputStream().write(buffer, 0, count);
                }
            } finally {
                links.remove(this);
            }
        }

        private void toPod() throws IOException {
            try (pod;
                    store) {
                InputStream in = store.getInputStream();
                byte[] buffer = new byte[1 << 16];
                for (int count; (count = in.read(buffer)) > 0; ) {
                    Commit commit = unanswered;
                    unanswered = null;
                    Fate fate = commit == null ? Fate.PASS : commit.fate.getNow(Fate.PASS);
                    if (commit != null) {
                        commit.applied.complete(
                                new String(buffer, 0, count, StandardCharsets.ISO_8859_1).contains("COMMIT\0"));
                    }
                    if (fate == Fate.CUT_BEFORE_THE_POD_HEARS) {
                        return;
                    }
                    if (fate != Fate.NEVER_ANSWERED) {
                        pod.getOutputStream().write(buffer, 0, count);
                    }
                }
            }
        }
    }
}
