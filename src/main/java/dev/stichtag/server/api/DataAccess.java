package dev.stichtag.server.api;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.server.access.Role;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.Words;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds a caller without the role {@code read} to the views and tables that it is granted. */
record DataAccess(Caller caller, Services services) {
    /** Such callers have it. A route that admits it checks all that it reads here, and every other route is closed to them. */
    static final String ROLE = "granted";

    boolean isLimited() {
        return !caller.may(Role.READ);
    }

    boolean allowsView(String name) {
        return allows(caller.rights().views(), services.catalog().catalog().views(), name);
    }

    boolean allowsTable(String name) {
        return allows(caller.rights().tables(), services.catalog().catalog().tables(), name);
    }

    /** Names match in any letter case, unless the project has two that differ in nothing else. */
    private boolean allows(Set<String> granted, Map<String, ?> known, String name) {
        return !isLimited()
                || granted.stream()
                        .anyMatch(each -> each.equalsIgnoreCase(name)
                                && Spelling.lookUp(known, each) == Spelling.lookUp(known, name));
    }

    /** Returns the services, for the route to go on with. */
    Services view(String name) {
        return require(allowsView(name), "view/" + name);
    }

    Services table(String name) {
        return require(allowsTable(name), "table/" + name);
    }

    /** For what shows the rows behind a view's values. Not for the event loop. */
    Services rowsBehind(String viewName, ReadTime when) {
        view(viewName);
        if (isLimited()) {
            services.snapshots().await(when, definition -> {
                ServedView view = services.definitions().view(definition, viewName);
                new Dependencies(view, view.featuresAndOutcomes(List.of()))
                        .tables()
                        .forEach(table -> table(table.name()));
                return List.of(view.table());
            });
        }
        return services;
    }

    Services index(String name) {
        SearchIndex index = Spelling.lookUp(services.project().indexes(), name);
        return index == null ? require(!isLimited(), "table/… for that index") : table(index.table());
    }

    private Services require(boolean allowed, String right) {
        if (!allowed) {
            throw caller.lacks(List.of("read", Words.printable(right)));
        }
        return services;
    }
}
