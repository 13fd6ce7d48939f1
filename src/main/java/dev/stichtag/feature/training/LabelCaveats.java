package dev.stichtag.feature.training;

import dev.stichtag.feature.Caveat;
import dev.stichtag.files.SpillFile;
import java.util.List;
import java.util.Set;

/** The caveats of the rows that labels were taken from, in the order of the labels. */
final class LabelCaveats implements AutoCloseable {
    private static final Caveat.Code[] CODES = Caveat.Code.values();

    private final SpillFile spill = new SpillFile();
    private final SpillFile.Records codes = spill.new Records();

    static long bit(Caveat.Code code) {
        return 1L << code.ordinal();
    }

    static long bits(List<Caveat> caveats) {
        long bits = 0;
        for (Caveat caveat : caveats) {
            bits |= bit(caveat.code());
        }
        return bits;
    }

    static void addWords(long bits, Set<String> into) {
        for (; bits != 0; bits &= bits - 1) {
            into.add(CODES[Long.numberOfTrailingZeros(bits)].word());
        }
    }

    void add(List<Caveat> ofNextLabel) {
        codes.put(bits(ofNextLabel));
    }

    void seal() {
        codes.seal();
    }

    void takeNext(Set<String> into) {
        addWords(codes.number(), into);
    }

    @Override
    public void close() {
        spill.close();
    }
}
