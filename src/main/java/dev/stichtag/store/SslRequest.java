package dev.stichtag.store;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Asks a PostgreSQL whether it has TLS, before Vert.x does. Under {@code sslmode=prefer}, Vert.x leaves the socket open on
 * which TLS was declined. That keeps a process of the server for a minute, and can hold up its shutdown for as long.
 */
public final class SslRequest {
    private static final int LENGTH = 8;
    private static final int CODE = 80_877_103;
    private static final byte DECLINED = 'N';

    /** Short, since a server can turn on TLS while it runs. */
    private static final Duration DECLINED_FOR = Duration.ofSeconds(2);

    private static final Map<DatabaseUrl.Server, Answer> ANSWERS = new ConcurrentHashMap<>();

    /** An offer holds for good: {@code prefer} is never wrong, and a server logs each handshake that is broken off. */
    private record Answer(boolean declined, Instant at) {
        boolean holds() {
            return !declined || Duration.between(at, Instant.now()).abs().compareTo(DECLINED_FOR) < 0;
        }
    }

    private SslRequest() {}

    /** The options for the next connection. It fails if the server cannot be reached. */
    public static Future<PgConnectOptions> settle(Vertx vertx, PgConnectOptions options) {
        if (options.getSslMode() != SslMode.PREFER) {
            return Future.succeededFuture(options);
        }
        DatabaseUrl.Server server = new DatabaseUrl.Server(options.getHost(), options.getPort());
        Answer known = ANSWERS.get(server);
        Future<Boolean> declined = known != null && known.holds()
                ? Future.succeededFuture(known.declined)
                : ask(vertx, server, options.getConnectTimeout());
        return declined.map(plain -> plain ? new PgConnectOptions(options).setSslMode(SslMode.DISABLE) : options);
    }

    /** Whether it declines. One that is slow to answer has not, and is left to the connection's own time limit. */
    private static Future<Boolean> ask(Vertx vertx, DatabaseUrl.Server server, int patienceMillis) {
        NetClient client = vertx.createNetClient(new NetClientOptions().setConnectTimeout(patienceMillis));
        return client.connect(server.port(), server.host())
                .compose(socket -> reply(socket)
                        .timeout(patienceMillis, TimeUnit.MILLISECONDS)
                        .map(reply -> reply.getByte(0) == DECLINED)
                        .onSuccess(declined -> ANSWERS.put(server, new Answer(declined, Instant.now())))
                        .otherwise(false))
                .onComplete(done -> client.close());
    }

    private static Future<Buffer> reply(NetSocket socket) {
        Promise<Buffer> reply = Promise.promise();
        socket.handler(reply::tryComplete)
                .exceptionHandler(reply::tryFail)
                .closeHandler(closed -> reply.tryFail("closed"))
                .write(Buffer.buffer().appendInt(LENGTH).appendInt(CODE));
        return reply.future();
    }
}
