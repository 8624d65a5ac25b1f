using System;

namespace Neo.SmartContract.Framework.Services.Neo;

public class Contract
{
    public extern byte[] Script { [Syscall("Neo.Contract.GetScript")] get; }
    public extern bool IsPayable { [Syscall("Neo.Contract.IsPayable")] get; }
    public extern StorageContext StorageContext { [Syscall("Neo.Contract.GetStorageContext")] get; }

    [Syscall("Neo.Contract.Create")]
    public static extern Contract Create(
        byte[] script, byte[] parameter_list, byte return_type,
        ContractPropertyState contract_property_state, string name, string version, string author,
        string email, string description);

    [Syscall("Neo.Contract.Migrate")]
    public static extern Contract Migrate(
        byte[] script, byte[] parameter_list, byte return_type,
        ContractPropertyState contract_property_state, string name, string version, string author,
        string email, string description);

    /// <summary>The form of releases before 2.9.</summary>
    [Syscall("Neo.Contract.Create")]
    public static extern Contract Create(
        byte[] script, byte[] parameter_list, byte return_type, bool need_storage, string name,
        string version, string author, string email, string description);

    /// <summary>The form of releases before 2.9.</summary>
    [Syscall("Neo.Contract.Migrate")]
    public static extern Contract Migrate(
        byte[] script, byte[] parameter_list, byte return_type, bool need_storage, string name,
        string version, string author, string email, string description);

    [Syscall("Neo.Contract.Destroy")]
    public static extern void Destroy();
}

[Flags]
public enum ContractPropertyState : byte
{
    NoProperty = 0x00,
    HasStorage = 0x01,
    HasDynamicInvoke = 0x02,
    Payable = 0x04,
}
