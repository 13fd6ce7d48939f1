package dev.stichtag.search;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.TreeMap;
import java.util.UUID;

/** Where a page ended. It holds the first page's receipt, so that all pages are cut from one ranking. */
record PageCursor(Receipt receipt, UUID digest, String key) {
    static PageCursor parse(String text, String index, SearchQuery search) {
        try {
            String[] parts = new String(Base64.getUrlDecoder().decode(text), StandardCharsets.UTF_8).split(" ", 4);
            if (parts.length == 4 && parts[0].equals(fingerprint(index, search)) && parts[3].indexOf(0) < 0) {
                return new PageCursor(Receipt.parse(parts[1]), UUID.fromString(parts[2]), parts[3]);
            }
        } catch (IllegalArgumentException e) {
            // It is refused below.
        }
        throw UserError.invalidParameter(
                "the 'next' of the page before as 'after', with the same q, mode and filters",
                UserError.quote(text),
                "Pass it unchanged, or start again without it.");
    }

    String text(String index, SearchQuery search) {
        String plain = String.join(" ", fingerprint(index, search), receipt.toString(), digest.toString(), key);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(plain.getBytes(StandardCharsets.UTF_8));
    }

    /** Refuses a time beside the cursor that is not the first page's. */
    ReadTime when(ReadTime asked) {
        boolean other = (asked.receipt() != null && asked.receipt().number() != receipt.number())
                || (asked.asOfMicros() != null && asked.asOfMicros() != receipt.asOfMicros());
        if (other) {
            throw UserError.invalid(
                    "receipt_with_other_time",
                    "the time of the first page, which 'after' holds",
                    "another as_of or receipt beside it",
                    "Leave one out.");
        }
        return ReadTime.of(receipt);
    }

    private static String fingerprint(String index, SearchQuery search) {
        return Digest.hex(Json.write(
                        List.of(index, search.query(), search.mode().name(), new TreeMap<>(search.filters()))))
                .substring(0, 8);
    }
}
