using System.Numerics;
using Neo.SmartContract.Framework.Attributes;

#pragma warning disable CS0626 // The class's attribute says where its extern methods are.

namespace Neo.SmartContract.Framework.Native;

[Contract("0xacce6fd80d44e1796aa0c2c625e9e4e0ce39efc0")]
public static class StdLib
{
    public static extern UInt160 Hash { [ContractHash] get; }

    public static extern ByteString Serialize(object source);
    public static extern object Deserialize(ByteString source);
    public static extern string JsonSerialize(object? obj);
    public static extern object JsonDeserialize(string json);
    public static extern ByteString Base64Decode(string input);
    public static extern string Base64Encode(ByteString input);
    public static extern ByteString Base64UrlDecode(string input);
    public static extern string Base64UrlEncode(ByteString input);
    public static extern ByteString Base58Decode(string input);
    public static extern string Base58Encode(ByteString input);
    public static extern string Base58CheckEncode(ByteString input);
    public static extern ByteString Base58CheckDecode(string input);
    public static extern string HexEncode(ByteString input);
    public static extern ByteString HexDecode(string input);
    public static extern string Itoa(BigInteger value, int @base = 10);
    public static extern string Itoa(int value, int @base = 10);
    public static extern string Itoa(uint value, int @base = 10);
    public static extern string Itoa(long value, int @base = 10);
    public static extern string Itoa(ulong value, int @base = 10);
    public static extern string Itoa(short value, int @base = 10);
    public static extern string Itoa(ushort value, int @base = 10);
    public static extern string Itoa(byte value, int @base = 10);
    public static extern string Itoa(sbyte value, int @base = 10);
    public static extern BigInteger Atoi(string value, int @base = 10);
    public static extern int MemoryCompare(ByteString str1, ByteString str2);
    public static extern int MemorySearch(ByteString mem, ByteString value);
    public static extern int MemorySearch(ByteString mem, ByteString value, int start);
    public static extern int MemorySearch(ByteString mem, ByteString value, int start, bool backward);
    public static extern string[] StringSplit(string str, string separator);
    public static extern string[] StringSplit(string str, string separator, bool removeEmptyEntries);
    public static extern int StrLen(string str);
}
