package pila.java.lang;

import io.neow3j.devpack.Helper;
import java.lang.Object;
import pila.Runtime;
import pila.Vm;

public final class System {
    private System() {}

    public static void arraycopy(Object source, int start, Object destination, int at, int count) {
        boolean fits = start + count <= Vm.size(source) && at + count <= Vm.size(destination);
        if (!fits || (start | at | count) < 0) {
            Runtime.outOfRange();
        }
        if (source instanceof byte[]) {
            Helper.memcpy((byte[]) destination, at, (byte[]) source, start, count);
            return;
        }
        for (int i = 0; i < count; i++) {
            // The stretches may overlap, so copy away from the destination.
            int offset = at > start ? count - i - 1 : i;
            ((Object[]) destination)[at + offset] = ((Object[]) source)[start + offset];
        }
    }
}
