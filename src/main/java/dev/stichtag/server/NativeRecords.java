package dev.stichtag.server;

import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeReflection;

/** For the native compiler. Jackson may be handed any of our records and enums, also inside a map, where no signature shows it. */
public final class NativeRecords implements Feature {
    @Override
    public void beforeAnalysis(BeforeAnalysisAccess access) {
        access.registerSubtypeReachabilityHandler((during, type) -> register(type), Record.class);
        access.registerSubtypeReachabilityHandler((during, type) -> register(type), Enum.class);
    }

    private static void register(Class<?> type) {
        if (type.getName().startsWith("dev.stichtag.")) {
            RuntimeReflection.register(type);
            RuntimeReflection.register(type.getDeclaredFields());
            RuntimeReflection.register(type.getDeclaredMethods());
            RuntimeReflection.registerAllDeclaredFields(type);
            RuntimeReflection.registerAllDeclaredMethods(type);
            RuntimeReflection.registerAllDeclaredConstructors(type);
            if (type.isRecord()) {
                RuntimeReflection.register(type.getDeclaredConstructors());
                RuntimeReflection.registerAllRecordComponents(type);
            }
        }
    }
}
