package dev.stichtag.server.console;

import static dev.stichtag.harness.Event.at;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.stichtag.harness.Event;
import dev.stichtag.value.Fields;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;

/** The console in a real Chromium. After each test, no request has left the service, and no text has become markup. */
abstract class ConsoleScenario {
    private static final Deque<AutoCloseable> OPEN = new ArrayDeque<>();
    private static final AtomicInteger VISITS_ELSEWHERE = new AtomicInteger();

    static Browser browser;
    static ServedBank bank;
    static String elsewhere;
    static String markup;
    static ServedBank.Receipts receipts;

    static void start(Path folder) throws Exception {
        HttpServer other = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        other.createContext("/", exchange -> {
            VISITS_ELSEWHERE.incrementAndGet();
            exchange.close();
        });
        other.start();
        OPEN.push(() -> other.stop(0));
        elsewhere = "http://127.0.0.1:" + other.getAddress().getPort() + "/";
        markup = "<img class=planted src=\"" + elsewhere + "\"> 5%, 'a' &amp; b#?";
        bank = new ServedBank(folder);
        OPEN.push(bank);
        browser = new Browser();
        OPEN.push(browser);
        receipts = bank.fill(markup);
        browser.open(bank.url() + "/");
        browser.find("dialog[open]");
        browser.run("sessionStorage.setItem('stichtag.credential', arguments[0])", ServedBank.READER);
        browser.reload();
    }

    static void stop() throws Exception {
        while (!OPEN.isEmpty()) {
            OPEN.pop().close();
        }
    }

    @AfterEach
    void nothingLeftTheServiceAndNothingFailed() {
        browser.resize(1440, 960);
        assertThat(browser.requests()).isNotEmpty().allMatch(url -> url.startsWith(bank.url() + "/"));
        assertThat(VISITS_ELSEWHERE).hasValue(0);
        assertThat(browser.texts(".planted")).isEmpty();
        assertThat(browser.errors()).isEmpty();
    }

    static void open(String address, String key) {
        browser.run("""
                sessionStorage.setItem('stichtag.credential', arguments[0]);
                history.replaceState(null, '', arguments[1]);
                dispatchEvent(new Event('hashchange'))""", key, "/#/" + address);
    }

    static void open(String address) {
        open(address, ServedBank.READER);
    }

    static Event order(String op, long seconds, long id, String buyer, @Nullable String amount) {
        return Event.of(
                        "orders",
                        op,
                        seconds,
                        id,
                        Fields.of("id", id)
                                .and("buyer", buyer)
                                .and("currency", "USD")
                                .and("note", "a note")
                                .and("amount", amount)
                                .and("placed_at", at(seconds).toString()))
                .inTransaction(id);
    }
}
