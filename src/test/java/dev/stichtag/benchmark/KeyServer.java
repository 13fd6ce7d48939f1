package dev.stichtag.benchmark;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.Tuple;

/** A primary-key {@code SELECT} behind the HTTP server and the PostgreSQL client that the service has, and nothing else. */
final class KeyServer {
    private KeyServer() {}

    /** @param arguments the database's address, and the port to listen on */
    public static void main(String[] arguments) {
        Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));
        Pool pool = PgBuilder.pool()
                .using(vertx)
                .connectingTo(PgConnectOptions.fromUri(arguments[0]).setCachePreparedStatements(true))
                .with(new PoolOptions().setMaxSize(8))
                .build();
        vertx.createHttpServer()
                .requestHandler(request -> pool.preparedQuery("SELECT * FROM account WHERE account_id = $1")
                        .execute(Tuple.of(Long.parseLong(request.path().substring(1))))
                        .map(rows -> rows.iterator().next().toJson())
                        .map(JsonObject::toBuffer)
                        .onSuccess(request.response()::end)
                        .onFailure(
                                failure -> request.response().setStatusCode(500).end()))
                .listen(Integer.parseInt(arguments[1]), "127.0.0.1")
                .onSuccess(server -> System.out.println("listening"));
    }
}
