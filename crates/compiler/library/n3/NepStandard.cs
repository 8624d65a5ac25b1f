#if V3_7_OR_GREATER
using System;

namespace Neo.SmartContract.Framework;

/// <summary>An assembly holds the numbers, which differ between releases.</summary>
public enum NepStandard
{
#if V3_9_OR_GREATER
    Nep9, Nep11, Nep17, Nep22, Nep23, Nep24, Nep25, Nep26, Nep27, Nep28, Nep29, Nep30, Nep31, Nep32,
#elif V3_8_OR_GREATER
    Nep11, Nep17, Nep26, Nep27, Nep24, Nep29, Nep30,
#else
    Nep11, Nep17, Nep24,
#endif
}

public static class NepStandardExtensions
{
    public static string ToStandard(this NepStandard standard) => standard switch
    {
        NepStandard.Nep11 => "NEP-11",
        NepStandard.Nep17 => "NEP-17",
        NepStandard.Nep24 => "NEP-24",
#if V3_8_OR_GREATER
        NepStandard.Nep26 => "NEP-26",
        NepStandard.Nep27 => "NEP-27",
        NepStandard.Nep29 => "NEP-29",
        NepStandard.Nep30 => "NEP-30",
#endif
#if V3_9_OR_GREATER
        NepStandard.Nep9 => "NEP-9",
        NepStandard.Nep22 => "NEP-22",
        NepStandard.Nep23 => "NEP-23",
        NepStandard.Nep25 => "NEP-25",
        NepStandard.Nep28 => "NEP-28",
        NepStandard.Nep31 => "NEP-31",
        NepStandard.Nep32 => "NEP-32",
#endif
        _ => throw new Exception("unknown standard"),
    };
}
#endif
