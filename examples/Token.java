import io.neow3j.devpack.*;
import io.neow3j.devpack.Runtime;
import io.neow3j.devpack.annotations.*;
import io.neow3j.devpack.constants.CallFlags;
import io.neow3j.devpack.constants.NativeContract;
import io.neow3j.devpack.constants.NeoStandard;
import io.neow3j.devpack.contracts.ContractManagement;
import io.neow3j.devpack.events.Event3Args;

/** A NEP-17 token. Whoever deploys it gets the whole supply. */
@SupportedStandard(neoStandard = NeoStandard.NEP_17)
@Permission(nativeContract = NativeContract.ContractManagement, methods = "getContract")
@Permission(contract = "*", methods = "onNEP17Payment")
public class Token {
    static final int SUPPLY = 1_000_000;
    static final StorageMap balances = new StorageMap((byte) 1);

    @DisplayName("Transfer")
    @EventParameterNames({"from", "to", "amount"})
    static Event3Args<Hash160, Hash160, Integer> onTransfer;

    @OnDeployment
    public static void deploy(Object data, boolean update) {
        if (update) return;
        Hash160 owner = ((Transaction) Runtime.getScriptContainer()).sender;
        balances.put(owner, SUPPLY);
        onTransfer.fire(null, owner, SUPPLY);
    }

    @Safe
    public static String symbol() {
        return "PILA";
    }

    @Safe
    public static int decimals() {
        return 0;
    }

    @Safe
    public static int totalSupply() {
        return SUPPLY;
    }

    @Safe
    public static int balanceOf(Hash160 account) {
        requireAccount(account);
        return balances.getIntOrZero(account);
    }

    public static boolean transfer(Hash160 from, Hash160 to, int amount, Object data) {
        requireAccount(to);
        if (amount < 0) throw new IllegalArgumentException("negative amount");
        int left = balanceOf(from) - amount;
        if (left < 0 || !Runtime.checkWitness(from)) return false;
        setBalance(from, left);
        setBalance(to, balances.getIntOrZero(to) + amount);
        onTransfer.fire(from, to, amount);
        // This comes last, since the recipient may call back.
        if (new ContractManagement().getContract(to) != null) {
            Contract.call(to, "onNEP17Payment", CallFlags.All, new Object[] {from, amount, data});
        }
        return true;
    }

    private static void requireAccount(Hash160 account) {
        if (!Hash160.isValid(account)) throw new IllegalArgumentException("not an account");
    }

    private static void setBalance(Hash160 account, int balance) {
        if (balance == 0) {
            balances.delete(account);
        } else {
            balances.put(account, balance);
        }
    }
}
