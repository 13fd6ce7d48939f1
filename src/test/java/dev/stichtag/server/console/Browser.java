package dev.stichtag.server.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.deploy.Programs;
import dev.stichtag.harness.Pauses;
import dev.stichtag.value.Json;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.logging.Level;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** An installed Chromium without a window, which resolves no name and downloads nothing. */
public final class Browser implements AutoCloseable {
    private static final String FOLDER = "STICHTAG_CHROMIUM_BIN";

    private static final Duration ONE_LOOK = Duration.ofSeconds(5);

    private final ChromeDriver driver;

    /** Skips the test without {@code chromium-headless-shell} and {@code chromedriver}. */
    public Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium-headless-shell"))
                .addArguments(
                        "--disable-gpu",
                        "--disable-software-rasterizer",
                        "--disable-smooth-scrolling",
                        "--disable-dev-shm-usage",
                        "--disable-quic",
                        "--disable-background-networking",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setExperimentalOption("perfLoggingPrefs", Map.of("enablePage", false));
        options.setCapability("goog:loggingPrefs", Map.of(LogType.PERFORMANCE, "ALL", LogType.BROWSER, "ALL"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(program("chromedriver"))
                        .build(),
                options);
        resize(1440, 960);
    }

    private static File program(String name) {
        return new File(Programs.find(name, FOLDER));
    }

    static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(20))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Pauses.GROWING)
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }

    public void open(String url) {
        driver.get(url);
    }

    void reload() {
        driver.navigate().refresh();
    }

    void back() {
        driver.navigate().back();
    }

    /** Waits until no element matches. */
    void seesNo(String selector) {
        eventually(() -> assertThat(texts(selector)).as(selector).isEmpty());
    }

    /** Follows the first link that matches and has this text. */
    void follow(String selector, String text) {
        sees(selector, text);
        eventually(() -> run(
                "[...document.querySelectorAll(arguments[0])].find(each => each.innerText.includes(arguments[1])).click()",
                selector,
                text));
    }

    /**
     * Stands between the page and the service, for the next request whose address has this part.
     *
     * @param script a function of the one that sends it, which gives the response
     */
    void intercept(String part, String script) {
        run("""
                const [part] = arguments;
                const real = fetch;
                window.fetch = (address, request) => {
                    if (!address.includes(part)) {
                        return real(address, request);
                    }
                    window.fetch = real;
                    return (%s)(() => real(address, request));
                }""".formatted(script), part);
    }

    String url() {
        return driver.getCurrentUrl();
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    void prefer(String colours) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colours))));
    }

    /** What a user reads in each element that matches, with one space between words. */
    List<String> texts(String selector) {
        return texts(selector, Duration.ZERO);
    }

    /** Returns as soon as some match and hold what is awaited. It waits in the page, since each call to the driver is dear. */
    private List<String> texts(String selector, Duration patience, String... awaited) {
        Object texts = run("""
                const [selector, millis, awaited] = arguments;
                const deadline = performance.now() + millis;
                return new Promise(function look(done) {
                    const texts = [...document.querySelectorAll(selector)]
                        .map(each => (each.innerText ?? each.textContent).replace(/[ \\t\\r\\n]+/g, ' ').trim());
                    const there = texts.length > 0 && awaited.every(text => texts.join('\\n').includes(text));
                    there || performance.now() >= deadline ? done(texts) : setTimeout(look, 25, done);
                })""", selector, patience.toMillis(), List.of(awaited));
        return ((List<?>) texts).stream().map(String::valueOf).toList();
    }

    /** Waits until the elements that match hold all of these texts. */
    public void sees(String selector, String... texts) {
        eventually(() -> assertThat(String.join("\n", texts(selector, ONE_LOOK, texts)))
                .as(() -> selector + " on a page with " + texts("main"))
                .contains(texts));
    }

    public void find(String selector) {
        eventually(() -> assertThat(texts(selector, ONE_LOOK)).as(selector).isNotEmpty());
    }

    /** Uses the first element that matches, and looks again if the page has replaced it meanwhile. */
    void use(String selector, Consumer<WebElement> action) {
        find(selector);
        eventually(() -> action.accept(driver.findElement(By.cssSelector(selector))));
    }

    public void type(String selector, CharSequence... keys) {
        use(selector, element -> element.sendKeys(keys));
    }

    /** Clicks the middle of the nth element that matches, with the mouse. */
    public void click(String selector, int nth) {
        texts(selector, ONE_LOOK);
        eventually(() -> new Actions(driver, Duration.ZERO)
                .click(driver.findElements(By.cssSelector(selector)).stream()
                        .skip(nth)
                        .findFirst()
                        .orElseThrow(() -> new AssertionError("Too few of " + selector)))
                .perform());
    }

    public void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Presses Tab until the focus is on the control whose accessible name starts so. */
    public void tabTo(String name) {
        awaitRest();
        for (int i = 0; i < 100; i++) {
            if (focused().startsWith(name)) {
                return;
            }
            press(Keys.TAB);
        }
        throw new AssertionError("The keyboard does not reach '" + name + "' on a page with " + texts("main"));
    }

    private void awaitRest() {
        eventually(() -> assertThat(run("""
                return !document.querySelector('dialog') && [...document.querySelectorAll('.loading, [aria-busy]')]
                    .some(each => each.checkVisibility() && each.getBoundingClientRect().top < innerHeight)""")).as("loading").isEqualTo(false));
    }

    /** Lets requests that match these patterns fail, and no others. */
    void block(String... patterns) {
        driver.executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of(patterns)));
    }

    /** The element can be gone before it is asked, as that of a dialog that closes. */
    private String focused() {
        AtomicReference<String> name = new AtomicReference<>("");
        eventually(() -> name.set(driver.switchTo().activeElement().getAccessibleName()));
        return name.get().strip();
    }

    /** The addresses that pages have asked for since the last call, whether or not the browser let them. */
    List<String> requests() {
        return driver.manage().logs().get(LogType.PERFORMANCE).getAll().stream()
                .map(entry -> new JsonValue(Json.parse(entry.getMessage())).get("message"))
                .filter(message -> message.get("method").text().equals("Network.requestWillBeSent"))
                .map(message -> message.get("params").get("request").get("url").text())
                .toList();
    }

    /** Exceptions and breaches of the content policy since the last call. A refusal of the service is neither. */
    List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().intValue() >= Level.WARNING.intValue())
                .map(LogEntry::getMessage)
                .filter(message -> !message.matches(".*/v1/.*the server responded with a status of 4.*"))
                .toList();
    }

    /** With {@code -Dstichtag.screenshots=FOLDER}, saves the page there in both themes. */
    void screenshot(String name) {
        String folder = System.getProperty("stichtag.screenshots");
        if (folder == null) {
            return;
        }
        awaitRest();
        try {
            for (String colours : List.of("dark", "light")) {
                prefer(colours);
                Files.write(
                        Files.createDirectories(Path.of(folder)).resolve(name + "-" + colours + ".png"),
                        driver.getScreenshotAs(OutputType.BYTES));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        driver.quit();
    }
}
