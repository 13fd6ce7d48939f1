package dev.stichtag.server.api;

import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.lineage.Explanation;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.feature.lineage.MissedChanges;
import dev.stichtag.feature.window.WindowAnswers;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Features, their lineage and their windows. */
@Path("/v1")
@Produces(MediaType.APPLICATION_JSON)
@RegisterForReflection
public class FeatureRoutes {
    static final int MAX_ENTITIES = 10_000;

    private static final int ENTITY_SEGMENT = 3;

    private final Lifecycle lifecycle;

    FeatureRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @Path("/features/{view}/{entity}")
    @RolesAllowed("read")
    public Uni<Serving.OneResult> one(
            @PathParam("view") String view, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "features");
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        return lifecycle
                .services()
                .reads()
                .features()
                .answer(
                        parameters.when(),
                        List.of(new Serving.Request(
                                view,
                                served -> entity,
                                parameters.list("features"),
                                RequestParser.inQuery(uri, parameters))))
                .map(Serving.Answers::one);
    }

    @POST
    @Path("/features")
    @RolesAllowed("read")
    public Uni<Serving.Results> many(@Context UriInfo uri, @Context HttpServerRequest request) {
        QueryParameters.of(uri);
        return JsonBody.read(request).flatMap(this::many).map(Serving.Answers::all);
    }

    private Uni<Serving.Answers> many(JsonBody body) {
        body.allowOnly("requests", "as_of", "effective_at", "known_at", "receipt", "stale");
        List<?> items = body.list("requests");
        if (items.isEmpty() || items.size() > MAX_ENTITIES) {
            throw UserError.invalid(
                    "invalid_body",
                    "1 to " + MAX_ENTITIES + " requests",
                    Integer.toString(items.size()),
                    "Give each as {\"view\": …, \"entity\": …}.");
        }
        List<Serving.Request> requests = IntStream.range(0, items.size())
                .mapToObj(i -> JsonBody.of(items.get(i), "requests[" + i + "]")
                        .allowOnly("view", "entity", "features", "request", "exclude"))
                .map(item -> new Serving.Request(
                        item.required("view"),
                        view -> entity(item, view),
                        item.texts("features"),
                        RequestParser.inBody(item)))
                .toList();
        return lifecycle.services().reads().features().answer(body.when(), requests);
    }

    /** One value, the parts in order, or the parts by column. */
    private static List<String> entity(JsonBody item, ServedView view) {
        Object entity = item.fields().get("entity");
        if (entity instanceof Map<?, ?>) {
            JsonBody parts = JsonBody.of(entity, item.path() + "entity")
                    .allowOnly(view.view().entityNames().toArray(String[]::new));
            return view.view().entityNames().stream()
                    .map(name -> JsonBody.scalar(parts.fields().get(name), parts.path() + name))
                    .toList();
        }
        if (entity instanceof List<?>) {
            return item.texts("entity");
        }
        String text = JsonBody.scalar(entity, item.path() + "entity");
        return view.view().entity().size() == 1 ? List.of(text) : Keys.split(text);
    }

    @GET
    @Path("/features/{view}/{entity}/{feature}/lineage")
    @RolesAllowed("read")
    public Explanation lineage(
            @PathParam("view") String view,
            @PathParam("feature") String feature,
            @Context UriInfo uri,
            @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "limit", "after", "before");
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        return lifecycle
                .services()
                .reads()
                .lineage()
                .of(
                        new Serving.Request(
                                view, served -> entity, List.of(feature), RequestParser.inQuery(uri, parameters)),
                        parameters.when(),
                        new Lineage.Page(parameters.limit(), parameters.after(), parameters.instant("before")));
    }

    @GET
    @Path("/features/{view}/{entity}/missed-changes")
    @RolesAllowed("read")
    public MissedChanges.MissedPage missedChanges(
            @PathParam("view") String view, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "by", "features", "limit", "after");
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        String receipt = parameters.text("by");
        if (receipt == null) {
            throw UserError.invalid("invalid_parameter", "the receipt of an earlier answer as 'by'", "none", "Add it.");
        }
        return lifecycle
                .services()
                .reads()
                .missedChanges()
                .since(
                        Receipt.parse(receipt),
                        new Serving.Request(
                                view,
                                served -> entity,
                                parameters.list("features"),
                                RequestParser.inQuery(uri, parameters)),
                        parameters.when(),
                        parameters.after(),
                        parameters.limit());
    }

    @GET
    @Path("/features/{view}/{entity}/{feature}/windows")
    @RolesAllowed("read")
    public WindowAnswers.WindowPage windows(
            @PathParam("view") String view,
            @PathParam("feature") String feature,
            @Context UriInfo uri,
            @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return lifecycle
                .services()
                .reads()
                .windows()
                .windows(
                        view,
                        QueryParameters.key(ENTITY_SEGMENT, context),
                        feature,
                        parameters.when(),
                        parameters.instant("after"),
                        parameters.limit());
    }

    @GET
    @Path("/late-changes/{view}/{feature}")
    @RolesAllowed("read")
    public WindowAnswers.LateChangePage lateChanges(
            @PathParam("view") String view, @PathParam("feature") String feature, @Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return lifecycle
                .services()
                .reads()
                .windows()
                .lateChanges(view, feature, parameters.when(), parameters.after(), parameters.limit());
    }
}
