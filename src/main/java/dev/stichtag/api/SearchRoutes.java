package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.pod.Host;
import dev.stichtag.search.Question;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Searches of the retrieval indexes. */
@Path("/v1/search/{index}")
@Produces(MediaType.APPLICATION_JSON)
public class SearchRoutes {
    private static final int DEFAULT_PAGE = 10;

    private final Host host;

    SearchRoutes(Host host) {
        this.host = host;
    }

    @GET
    public String search(@PathParam("index") String index, @Context UriInfo uri) {
        Map<String, List<String>> filters = new TreeMap<>(uri.getQueryParameters());
        filters.keySet().removeIf(name -> !name.startsWith(Question.FILTER));
        Query query = Query.timed(
                uri,
                Stream.concat(
                                Stream.of("q", "mode", "limit", "after", Question.FILTER + "<column>"),
                                filters.keySet().stream())
                        .toArray(String[]::new));
        Question question = new Question(
                Objects.requireNonNullElse(query.text("q"), ""),
                Objects.requireNonNullElse(query.choice("mode", Question.Mode.class), Question.Mode.TEXT),
                filters,
                query.when(),
                query.text("after"),
                query.limit(DEFAULT_PAGE));
        return Json.write(host.pod().search().answer(index, question));
    }
}
