package dev.stichtag.server.api;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.stichtag.value.Json;
import io.quarkus.jackson.ObjectMapperCustomizer;
import jakarta.inject.Singleton;

/** Has the routes write records as {@link Json} does. */
@Singleton
class JsonMapping implements ObjectMapperCustomizer {
    @Override
    public void customize(ObjectMapper mapper) {
        Json.configure(mapper);
    }
}
