package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.InteropService;
import pila.Since;

public class Runtime {
    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETTRIGGER)
    public static native byte getTrigger();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_PLATFORM)
    public static native String getPlatform();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETTIME)
    public static native int getTime();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETINVOCATIONCOUNTER)
    public static native int getInvocationCounter();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GASLEFT)
    public static native int getGasLeft();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETNOTIFICATIONS)
    public static native Notification[] getNotifications(Hash160 hash);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_CHECKWITNESS)
    public static native boolean checkWitness(ECPoint pubKey);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_CHECKWITNESS)
    public static native boolean checkWitness(Hash160 scriptHash);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_LOG)
    public static native void log(String message);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETSCRIPTCONTAINER)
    public static native Object getScriptContainer();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETEXECUTINGSCRIPTHASH)
    public static native Hash160 getExecutingScriptHash();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETCALLINGSCRIPTHASH)
    public static native Hash160 getCallingScriptHash();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETENTRYSCRIPTHASH)
    public static native Hash160 getEntryScriptHash();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_LOADSCRIPT)
    @Since("3.19")
    public static native Object loadScript(ByteString script, byte callFlags, Object[] arguments);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_BURNGAS)
    public static native void burnGas(int gas);

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_CURRENTSIGNERS)
    @Since("3.21")
    public static native Signer[] currentSigners();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETNETWORK)
    public static native int getNetwork();

    @Instruction(interopService = InteropService.SYSTEM_RUNTIME_GETRANDOM)
    public static native int getRandom();
}
