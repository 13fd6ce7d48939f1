package dev.stichtag.server.api;

import dev.stichtag.search.SearchQuery;
import dev.stichtag.search.SearchResult;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestPath;

/** Searches of the retrieval indexes. */
@Path("/v1/search/{index}")
@RegisterForReflection
public class SearchRoutes {
    private static final int DEFAULT_PAGE = 10;

    @GET
    @RolesAllowed({"read", DataAccess.ROLE})
    public SearchResult search(@RestPath String index, @BeanParam RouteCall call) {
        Map<String, List<String>> filters = new TreeMap<>(call.uri().getQueryParameters());
        filters.keySet().removeIf(name -> !name.startsWith(SearchQuery.FILTER));
        QueryParameters parameters = call.timedParameters(Stream.concat(
                        Stream.of("q", "mode", "limit", "after", SearchQuery.FILTER + "<column>"),
                        filters.keySet().stream())
                .toArray(String[]::new));
        SearchQuery search = new SearchQuery(
                Objects.requireNonNullElse(parameters.text("q"), ""),
                Objects.requireNonNullElse(parameters.choice("mode", SearchQuery.Mode.class), SearchQuery.Mode.TEXT),
                filters,
                parameters.when(),
                parameters.text("after"),
                parameters.limit(DEFAULT_PAGE));
        return call.access().index(index).search().answer(index, search);
    }
}
