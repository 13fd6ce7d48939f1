package dev.stichtag.server.api;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.lineage.Explanation;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.feature.lineage.MissedChanges;
import dev.stichtag.feature.window.WindowAnswers;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;
import java.util.function.Function;
import org.jboss.resteasy.reactive.RestPath;

/** Features, their lineage and their windows. */
@Path("/v1")
@RegisterForReflection
public class FeatureRoutes {

    private static final int ENTITY_SEGMENT = 3;

    private final Lifecycle lifecycle;

    FeatureRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @Path("/features/{view}/{entity}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<Serving.OneResult> one(@RestPath String view, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "features", "decimals");
        DecimalForm decimals = parameters.decimals(DecimalForm.STRING);
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        return DataAccess.of(context, lifecycle)
                .view(view)
                .reads()
                .features()
                .answer(
                        parameters.when(),
                        List.of(RequestParser.inQuery(view, entity, parameters.list("features"), parameters)))
                .map(answers -> answers.one(decimals));
    }

    @POST
    @Path("/features")
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<Serving.Results> many(@Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters.of(uri);
        return JsonBody.read(context.request()).flatMap(body -> many(body, DataAccess.of(context, lifecycle)));
    }

    private static Uni<Serving.Results> many(JsonBody body, DataAccess access) {
        body.allowOnly("requests", "as_of", "effective_at", "known_at", "receipt", "stale", "decimals", "decision");
        DecimalForm decimals = requireNonNullElse(
                QueryParameters.choice("decimals", body.text("decimals"), DecimalForm.class), DecimalForm.STRING);
        FeatureRequests requests = new FeatureRequests(body, access);
        Function<ReadTime, Uni<Serving.Answers>> read =
                when -> access.services().reads().features().answer(when, requests.size(), requests::under);
        Uni<Serving.Answers> answers = body.fields().get("decision") == null
                ? read.apply(body.when())
                : access.services()
                        .decisionLog()
                        .record(
                                DecisionRoutes.announced(body, access.caller(), requests.featureSets(), decimals),
                                body.when(),
                                read);
        return answers.map(each -> each.all(decimals));
    }

    @GET
    @Path("/features/{view}/{entity}/{feature}/lineage")
    @RolesAllowed({"read", DataAccess.ROLE})
    public Explanation lineage(
            @RestPath String view, @RestPath String feature, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "limit", "after", "before");
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        return rowsBehind(view, parameters, context)
                .lineage()
                .of(
                        RequestParser.inQuery(view, entity, List.of(feature), parameters),
                        parameters.when(),
                        new Lineage.Page(parameters.limit(), parameters.after(), parameters.instant("before")));
    }

    @GET
    @Path("/features/{view}/{entity}/missed-changes")
    @RolesAllowed({"read", DataAccess.ROLE})
    public MissedChanges.MissedPage missedChanges(
            @RestPath String view, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = RequestParser.parameters(uri, "by", "features", "limit", "after");
        List<String> entity = QueryParameters.key(ENTITY_SEGMENT, context);
        String receipt = parameters.text("by");
        if (receipt == null) {
            throw UserError.invalid("invalid_parameter", "the receipt of an earlier answer as 'by'", "none", "Add it.");
        }
        return rowsBehind(view, parameters, context)
                .missedChanges()
                .since(
                        Receipt.parse(receipt),
                        RequestParser.inQuery(view, entity, parameters.list("features"), parameters),
                        parameters.when(),
                        parameters.after(),
                        parameters.limit());
    }

    @GET
    @Path("/features/{view}/{entity}/{feature}/windows")
    @RolesAllowed({"read", DataAccess.ROLE})
    public WindowAnswers.WindowPage windows(
            @RestPath String view, @RestPath String feature, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return rowsBehind(view, parameters, context)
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
    @RolesAllowed({"read", DataAccess.ROLE})
    public WindowAnswers.LateChangePage lateChanges(
            @RestPath String view, @RestPath String feature, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return rowsBehind(view, parameters, context)
                .windows()
                .lateChanges(view, feature, parameters.when(), parameters.after(), parameters.limit());
    }

    private Services.Reads rowsBehind(String view, QueryParameters parameters, RoutingContext context) {
        return DataAccess.of(context, lifecycle)
                .rowsBehind(view, parameters.when())
                .reads();
    }
}
