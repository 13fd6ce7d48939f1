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
import dev.stichtag.server.Services;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.function.Function;
import org.jboss.resteasy.reactive.RestPath;

/** Features, their lineage and their windows. */
@Path("/v1")
@RegisterForReflection
public class FeatureRoutes {
    private static final int ENTITY_SEGMENT = 3;

    @GET
    @Path("/features/{view}/{entity}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<Serving.OneResult> one(@RestPath String view, @BeanParam RouteCall call) {
        QueryParameters parameters = RequestParser.parameters(call, "features", "decimals");
        DecimalForm decimals = parameters.decimals(DecimalForm.STRING);
        List<String> entity = call.key(ENTITY_SEGMENT);
        return call.access()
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
    public Uni<Serving.Results> many(@BeanParam RouteCall call) {
        call.parameters();
        return JsonBody.read(call.context().request()).flatMap(body -> many(body, call.access()));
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
    public Explanation lineage(@RestPath String view, @RestPath String feature, @BeanParam RouteCall call) {
        QueryParameters parameters = RequestParser.parameters(call, "limit", "after", "before");
        List<String> entity = call.key(ENTITY_SEGMENT);
        return rowsBehind(view, parameters, call)
                .lineage()
                .of(
                        RequestParser.inQuery(view, entity, List.of(feature), parameters),
                        parameters.when(),
                        new Lineage.Page(parameters.limit(), parameters.after(), parameters.instant("before")));
    }

    @GET
    @Path("/features/{view}/{entity}/missed-changes")
    @RolesAllowed({"read", DataAccess.ROLE})
    public MissedChanges.MissedPage missedChanges(@RestPath String view, @BeanParam RouteCall call) {
        QueryParameters parameters = RequestParser.parameters(call, "by", "features", "limit", "after");
        List<String> entity = call.key(ENTITY_SEGMENT);
        String receipt = parameters.text("by");
        if (receipt == null) {
            throw UserError.invalidParameter("the receipt of an earlier answer as 'by'", "none", "Add it.");
        }
        return rowsBehind(view, parameters, call)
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
            @RestPath String view, @RestPath String feature, @BeanParam RouteCall call) {
        QueryParameters parameters = call.timedParameters("limit", "after");
        return rowsBehind(view, parameters, call)
                .windows()
                .windows(
                        view,
                        call.key(ENTITY_SEGMENT),
                        feature,
                        parameters.when(),
                        parameters.instant("after"),
                        parameters.limit());
    }

    @GET
    @Path("/late-changes/{view}/{feature}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public WindowAnswers.LateChangePage lateChanges(
            @RestPath String view, @RestPath String feature, @BeanParam RouteCall call) {
        QueryParameters parameters = call.timedParameters("limit", "after");
        return rowsBehind(view, parameters, call)
                .windows()
                .lateChanges(view, feature, parameters.when(), parameters.after(), parameters.limit());
    }

    private static Services.Reads rowsBehind(String view, QueryParameters parameters, RouteCall call) {
        return call.access().rowsBehind(view, parameters.when()).reads();
    }
}
